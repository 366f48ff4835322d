// The router and the registry of OpenShift 3, which openshift-ansible configures with `openshift_hosted_*` variables.
import { FieldError, fields, list } from '../../model/decode.ts';
import type { Decoder } from '../../model/decode.ts';
import type { Document, Source } from '../../model/document.ts';
import { MAX_NODES } from '../../model/limits.ts';
import { HOSTNAME } from '../../model/objects.ts';
import type { Labels, NodeObject, PodSpec } from '../../model/objects.ts';
import { hasLabels } from '../../model/selector.ts';
import { withLocation } from './install.ts';
import type { Install } from './install.ts';
import { roleLabels } from './nodes.ts';
import { bool, integerSetting, labelPairs, word } from './settings.ts';

type Component = 'router' | 'registry';

interface Router {
  name: string;
  namespace: string;
  replicas: number;
  selector?: Labels;
  ports: number[];
  stats_port: number;
}

const PER_NODE = -1;
const replicaCount = integerSetting(PER_NODE, MAX_NODES);
const portNumber = integerSetting(0, 65_535);
const DEFAULT_PORTS = { ports: [80, 443], stats_port: 1936 };
const ONE_AT_A_TIME = { type: 'Rolling', rollingParams: { maxSurge: 0, maxUnavailable: '25%' } };

const portPair: Decoder<number> = (value) => {
  const [host, container = host] = word(value)
    .replace(/\/tcp$/i, '')
    .split(':')
    .map((each) => portNumber(each));
  if (host !== container)
    throw new FieldError("a router uses the host's network, so both sides of a port pair must be equal");
  return host!;
};

const routerList = list(
  fields<Router>(
    {
      name: word,
      namespace: word,
      replicas: replicaCount,
      selector: labelPairs,
      ports: list(portPair),
      stats_port: portNumber,
    },
    { required: ['name', 'namespace', 'replicas', 'ports', 'stats_port'], unknown: 'drop' },
  ),
);

/** Works out the router and the registry from the nodes that are there at install time. */
export class Hosted {
  readonly #install: Install;
  readonly #nodes: readonly NodeObject[];

  constructor(install: Install, nodes: readonly NodeObject[]) {
    this.#install = install;
    this.#nodes = nodes;
  }

  routers(): Document[] {
    const { settings, minor } = this.#install;
    if (!this.#isManaged('router')) return [];
    const custom = minor >= 5 ? settings.get('openshift_hosted_routers', routerList) : undefined;
    const source = custom ? settings.sourceOf('openshift_hosted_routers')! : this.#sourceOf('router');
    return (custom ?? this.#defaultRouter()).map(({ name, namespace, replicas, selector = {}, ports, stats_port }) => {
      const hostPorts = [...new Set([...ports, stats_port])].filter((port) => port > 0);
      const container = {
        name: 'router',
        ports: hostPorts.map((port) => ({ containerPort: port, hostPort: port })),
        resources: { requests: { cpu: '100m', memory: '256Mi' } },
      };
      const spec = { hostNetwork: true, nodeSelector: selector, containers: [container] };
      const count = this.#count(replicas, selector, source);
      return deploymentConfig(
        { name, namespace, labels: { router: name } },
        { replicas: count, pod: spec, strategy: ONE_AT_A_TIME },
        source,
      );
    });
  }

  registry(): Document[] {
    const { settings, minor } = this.#install;
    if (!this.#isManaged('registry')) return [];
    const selector = this.#selector('registry');
    const matching = this.#matching(selector).length;
    const sharedStorage = settings.get('openshift_hosted_registry_storage_kind', word);
    const byDefault =
      minor <= 1 ? this.#infraNodes() : minor >= 10 ? 1 : sharedStorage ? matching : Math.min(1, matching);
    const replicas = this.#writtenReplicas('registry') ?? byDefault;
    if (minor <= 4 && replicas === 0) return [];
    const labels = { 'docker-registry': 'default' };
    const metadata = {
      name: settings.get('openshift_hosted_registry_name', word) || 'docker-registry',
      namespace: settings.get('openshift_hosted_registry_namespace', word) || 'default',
      labels,
    };
    const onePerNode = [{ labelSelector: { matchLabels: labels }, topologyKey: HOSTNAME }];
    const spec: PodSpec = {
      nodeSelector: selector,
      containers: [{ name: 'registry', ports: [{ containerPort: 5000 }] }],
      ...(replicas === PER_NODE && {
        affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: onePerNode } },
      }),
    };
    const source = this.#sourceOf('registry');
    const strategy = replicas === PER_NODE ? ONE_AT_A_TIME : { type: 'Rolling' };
    return [
      deploymentConfig(metadata, { replicas: this.#count(replicas, selector, source), pod: spec, strategy }, source),
    ];
  }

  #defaultRouter(): Router[] {
    const { settings, minor } = this.#install;
    const selector = this.#selector('router');
    const matching = this.#matching(selector).length;
    const byDefault = minor <= 1 ? this.#infraNodes() : minor <= 4 ? matching : Math.max(1, matching);
    const replicas = this.#writtenReplicas('router') ?? byDefault;
    const namespace = settings.get('openshift_hosted_router_namespace', word) || 'default';
    return minor <= 4 && replicas === 0 ? [] : [{ name: 'router', namespace, replicas, selector, ...DEFAULT_PORTS }];
  }

  #isManaged(component: Component): boolean {
    return this.#install.settings.get(`openshift_hosted_manage_${component}`, bool) ?? true;
  }

  #selector(component: Component): Labels {
    const { settings, minor, notices } = this.#install;
    const older = `openshift_${component}_selector`;
    const ignoredAt = component === 'router' && minor >= 2 && minor <= 6 && settings.sourceOf(older);
    if (ignoredAt)
      notices.push(
        withLocation(ignoredAt, `openshift-ansible 3.${minor} ignores ${older}; use openshift_hosted_router_selector`),
      );
    return (
      settings.get(`openshift_hosted_${component}_selector`, labelPairs) ??
      (ignoredAt ? undefined : settings.get(older, labelPairs)) ??
      settings.get('openshift_hosted_infra_selector', labelPairs) ??
      (minor >= 10 ? roleLabels('infra') : { region: 'infra' })
    );
  }

  #writtenReplicas(component: Component): number | undefined {
    const { settings, notices } = this.#install;
    const [real, proposed] = [`openshift_hosted_${component}_replicas`, `openshift_${component}_replicas`];
    const source = settings.sourceOf(proposed);
    if (source)
      notices.push(
        withLocation(source, `Stowage reads ${proposed}, but openshift-ansible itself does not; it reads ${real}`),
      );
    return settings.get(real, replicaCount) ?? settings.get(proposed, replicaCount);
  }

  #count(replicas: number, selector: Labels, source: Source): number {
    if (replicas !== PER_NODE) return replicas;
    const count = this.#matching(selector).filter(({ spec }) => !spec?.unschedulable).length;
    const note = `Stowage reads -1 replicas as one per matching node, but openshift-ansible itself does not; write ${count} for it`;
    this.#install.notices.push(withLocation(source, note));
    return count;
  }

  /** Cordoned nodes count too, which is how a default install comes to have a Pending router. */
  #matching(selector: Labels): NodeObject[] {
    return this.#nodes.filter(({ metadata }) => hasLabels(selector, metadata.labels ?? {}));
  }

  /** Up to 3.1, the router and the registry both get one replica for each infra node, whatever their selectors are. */
  #infraNodes(): number {
    return (this.#install.settings.get('openshift_infra_nodes', list(word)) ?? this.#matching({ region: 'infra' }))
      .length;
  }

  /** The inventory line that a user would edit to change the component. */
  #sourceOf(component: Component): Source {
    const { settings, inventory } = this.#install;
    const names = ['replicas', 'selector'].flatMap((field) => [
      `openshift_hosted_${component}_${field}`,
      `openshift_${component}_${field}`,
    ]);
    return names.flatMap((name) => settings.sourceOf(name) ?? [])[0] ?? inventory.groups.get('nodes')!.source;
  }
}

function deploymentConfig(
  metadata: { name: string; namespace: string; labels: Labels },
  { replicas, pod, strategy }: { replicas: number; pod: PodSpec; strategy: object },
  source: Source,
): Document {
  const { labels } = metadata;
  const spec = { replicas, selector: labels, strategy, template: { metadata: { labels }, spec: pod } };
  return {
    object: { apiVersion: 'apps.openshift.io/v1', kind: 'DeploymentConfig', metadata, spec },
    source,
    generated: true,
  };
}
