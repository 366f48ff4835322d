import type { Cluster } from '../../model/cluster.ts';
import { memo } from '../../model/collections.ts';
import { controllerOf, groupOf, isExported, refKey, refOf } from '../../model/document.ts';
import type { Document, Documents, ObjectRef } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { MAX_PODS } from '../../model/limits.ts';
import type { Condition, KubeObject, LabelSelector, OwnerReference, PodObject } from '../../model/objects.ts';
import type { Workload } from '../../model/pod.ts';
import { labelOf } from '../../model/selector.ts';
import { workloadsIn } from '../../model/workload-spec.ts';
import type { WorkloadSpec } from '../../model/workload-spec.ts';

export const TEMPLATE_HASH = 'pod-template-hash';

interface Entry {
  document: Document;
  spec: WorkloadSpec;
}

/** For each kind that another workload can control, the kinds that do. */
const PARENTS: Record<string, string[]> = {
  ReplicaSet: ['Deployment'],
  ReplicationController: ['DeploymentConfig'],
  Job: ['CronJob'],
  StatefulSet: ['Prometheus', 'PrometheusAgent', 'Alertmanager', 'ThanosRuler'],
};

const CONTROLLERS: Record<string, Workload['controller']> = {
  Deployment: 'Deployment',
  DeploymentConfig: 'Deployment',
  ReplicaSet: 'ReplicaSet',
  ReplicationController: 'ReplicaSet',
  StatefulSet: 'StatefulSet',
  DaemonSet: 'DaemonSet',
  Job: 'Job',
  CronJob: 'Job',
};

export function isHelmTest({ metadata }: KubeObject): boolean {
  return /(^|,)\s*test(-success|-failure)?\s*(,|$)/.test(labelOf(metadata.annotations, 'helm.sh/hook') ?? '');
}

function isFinishedJob({ status }: KubeObject): boolean {
  return (
    (status as { conditions?: Condition[] } | undefined)?.conditions?.some((each) => each.status === 'True') ?? false
  );
}

/** Finds the top workload of each controller and pod, even where objects between them are not in the input. */
export class Owners {
  readonly #cluster: Cluster;
  readonly #entries = new Map<string, Entry>();
  readonly #workloads = new Map<string, Workload>();

  constructor(cluster: Cluster, documents: Documents) {
    this.#cluster = cluster;
    const pods = documents.of<PodObject>('Pod');
    const dumps = new Set(pods.filter(({ object }) => object.status?.phase).map(({ source }) => source.file));
    const inDump = ({ object, source }: Document): boolean => isExported(object) || dumps.has(source.file);
    for (const document of documents.all) {
      const { object } = document;
      if (object.kind === 'Pod' || isHelmTest(object)) continue;
      // OLM copies each ClusterServiceVersion into every namespace; the Deployments that run are listed by themselves.
      if (object.kind === 'ClusterServiceVersion' && (inDump(document) || object.status)) continue;
      for (const spec of workloadsIn(object)) this.#entries.set(refKey(spec.ref), { document, spec });
    }
    const children = new Map<string, Entry>();
    const tops = [...this.#entries].filter(([, entry]) => {
      const parent = this.#parentOf(entry);
      if (parent && this.#entries.has(refKey(parent))) children.set(refKey(parent), entry);
      return !parent || !this.#entries.has(refKey(parent));
    });
    for (const [key, { document, spec: own }] of tops) {
      // A ReplicaSet whose Deployment is missing is found through its pods.
      if (own.ref.kind === 'ReplicaSet' && this.#parentOf({ document, spec: own })) continue;
      const runsThroughChild = groupOf(document.object) === 'monitoring.coreos.com' && !document.previous;
      const child = runsThroughChild ? children.get(key)?.spec : undefined;
      const spec = child ? { ...child, ref: own.ref, paths: own.paths } : own;
      const idle = spec.controller === 'Job' && (inDump(document) || isFinishedJob(document.object));
      const replicas = idle ? 0 : (spec.replicas ?? 1);
      if (replicas > MAX_PODS) {
        throw new InputError(
          `${replicas} is more than the limit of ${MAX_PODS} pods`,
          document.source,
          spec.paths.replicas,
        );
      }
      this.#add({ ref: spec.ref, source: document.source, controller: spec.controller!, document, spec, replicas });
    }
  }

  /** The pod's top workload, and the selector of its direct controller. */
  ofPod(document: Document<PodObject>): { workload: Workload; ownerSelector?: LabelSelector } {
    const { object, source } = document;
    const { namespace = '', labels, annotations } = object.metadata;
    const owner = controllerOf(object);
    const mirror = annotations?.['kubernetes.io/config.mirror'] !== undefined || owner?.kind === 'Node';
    if (!owner || mirror) {
      const [spec] = workloadsIn(object);
      const controller = mirror ? 'Static' : 'None';
      return { workload: this.#add({ ref: refOf(object), source, controller, document, spec, replicas: 1 }) };
    }
    const direct = { kind: owner.kind, namespace, name: owner.name };
    const entry = this.#entries.get(refKey(direct));
    const hash = labelOf(labels, TEMPLATE_HASH);
    const parent = entry ? this.#parentOf(entry) : deploymentByName(direct, hash);
    const ref = parent && (direct.kind === 'ReplicaSet' || this.#entries.has(refKey(parent))) ? parent : direct;
    const workload =
      this.#workloads.get(refKey(ref)) ??
      this.#add({
        ref,
        source,
        controller: controllerKind(ref, owner),
        document: undefined,
        spec: undefined,
        replicas: 0,
      });
    const ownerSelector = entry?.spec.selector ?? withHash(workload.spec?.selector, hash) ?? { matchLabels: labels };
    const spreads = ['Deployment', 'ReplicaSet', 'StatefulSet'].includes(workload.controller);
    return { workload, ownerSelector: spreads ? ownerSelector : undefined };
  }

  #parentOf({ document, spec }: Entry): ObjectRef | undefined {
    const owner = controllerOf(document.object);
    if (!owner || !PARENTS[spec.ref.kind]?.includes(owner.kind)) return undefined;
    return { kind: owner.kind, namespace: spec.ref.namespace, name: owner.name };
  }

  #add(init: Omit<Workload, 'id' | 'pods' | 'nodeBound'>): Workload {
    return memo(this.#workloads, refKey(init.ref), () => {
      const workload = { id: this.#cluster.workloads.length, ...init, pods: new Set<never>(), nodeBound: false };
      this.#cluster.workloads.push(workload);
      return workload;
    });
  }
}

export function withHash(selector: LabelSelector | undefined, hash: string | undefined): LabelSelector | undefined {
  return selector && hash !== undefined
    ? { ...selector, matchLabels: { ...selector.matchLabels, [TEMPLATE_HASH]: hash } }
    : selector;
}

function deploymentByName({ kind, namespace, name }: ObjectRef, hash: string | undefined): ObjectRef | undefined {
  if (kind !== 'ReplicaSet' || hash === undefined || !name.includes('-')) return undefined;
  return { kind: 'Deployment', namespace, name: name.slice(0, name.lastIndexOf('-')) };
}

function controllerKind({ kind }: ObjectRef, owner: OwnerReference): Workload['controller'] {
  const builtIn = ['', 'apps', 'batch', 'extensions', 'apps.openshift.io'].includes(groupOf(owner));
  return (builtIn && Object.hasOwn(CONTROLLERS, kind) && CONTROLLERS[kind]) || 'Unknown';
}
