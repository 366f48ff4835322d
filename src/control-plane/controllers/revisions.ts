import { compareText, memo } from '../../model/collections.ts';
import { REVISION_HASH, TEMPLATE_HASH } from '../../model/controller.ts';
import type { Container, Labels, LabelSelector, PodSpec, Toleration, Volume } from '../../model/objects.ts';
import type { Member } from '../../model/operated.ts';
import { sameValue } from '../../model/patch.ts';
import { activePods } from '../../model/pod.ts';
import type { Pod, Template, Workload } from '../../model/pod.ts';
import { NETWORK_UNAVAILABLE, NOT_READY, PRESSURES, UNREACHABLE, UNSCHEDULABLE } from '../../model/taints.ts';
import { withQuotaConstraints } from '../apiserver/quota-constraints.ts';
import type { Rejected } from '../hooks.ts';
import type { World } from '../world.ts';
import { withHash } from './owners.ts';

/** One version of a workload's pod template. */
export interface Revision {
  readonly hash: string;
  /** Pods with a lower id are of an earlier revision. */
  readonly since: number;
  /** Whether its pods are taken never to turn Ready. */
  readonly neverReady: boolean;
  /** A pod of this revision that already exists. It shows what admission and webhooks made of the template. */
  readonly sample: Template | undefined;
  /** By ordinal; -1 for any other pod. */
  readonly templates: Map<number, Template | Rejected>;
}

const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';

/** Letters like those that Kubernetes puts in names, the same for the same number. */
export function nameSuffix(number: number, length: number): string {
  // Multiplying by a number that shares no factor with the range gives distinct numbers distinct suffixes.
  let rest = ((number + 1) * 9_176_491) % NAME_LETTERS.length ** length;
  let suffix = '';
  for (; suffix.length < length; rest = Math.floor(rest / NAME_LETTERS.length))
    suffix += NAME_LETTERS.charAt(rest % NAME_LETTERS.length);
  return suffix;
}

/** The tolerations that the DaemonSet controller adds. They replace a template's own, time limit and all. */
export function withDaemonTolerations(spec: PodSpec): PodSpec {
  const barring = [...PRESSURES, UNSCHEDULABLE, ...(spec.hostNetwork ? [NETWORK_UNAVAILABLE] : [])];
  const added = [
    ...[NOT_READY, UNREACHABLE].map((key): Toleration => ({ key, operator: 'Exists', effect: 'NoExecute' })),
    ...barring.map((key): Toleration => ({ key, operator: 'Exists', effect: 'NoSchedule' })),
  ];
  const kept = (spec.tolerations ?? []).filter(
    ({ key, operator, effect }) =>
      !added.some((each) => each.key === key && each.operator === operator && each.effect === effect),
  );
  return { ...spec, tolerations: [...kept, ...added] };
}

/** Whether a later path or a Placement has changed the template from the one that its running pods were made of. */
function isChanged({ document, spec, previous, pods }: Workload): boolean {
  if (!document?.previous || !spec?.controller || pods.size === 0) return false;

  const gist = ({ metadata, spec: pod }: typeof spec.template = {}): unknown => ({
    labels: metadata?.labels,
    ...pod,
    // The API server fills these in, so a manifest and its dump differ in them without any change.
    schedulerName: pod?.schedulerName ?? 'default-scheduler',
    terminationGracePeriodSeconds: undefined,
    containers: pod?.containers?.map(({ resources, ports, ...rest }) => ({
      ...rest,
      ...resources,
      // A snapshot of an earlier release has no probes.
      readinessProbe: undefined,
      startupProbe: undefined,
      ports: ports?.map((port) => ({ protocol: 'TCP', ...port })),
    })),
  });
  return !sameValue(gist(previous?.template), gist(spec.template));
}

function memberOf({ spec }: Workload, ordinal: number): Member | undefined {
  return spec?.stateful?.members?.[ordinal - spec.stateful.start];
}

export function statefulName(workload: Workload, ordinal: number): string {
  const { spec, ref } = workload;
  return memberOf(workload, ordinal)?.name ?? `${spec?.stateful?.name ?? ref.name}-${ordinal}`;
}

/** In the middle of a rollout, the newest pod shows what the controller makes now. One without a node is newer still. */
function newestOf(pods: Iterable<Pod>): Pod | undefined {
  const byAge = (a: Pod, b: Pod): number =>
    Number(!a.terminating) - Number(!b.terminating) ||
    Number(!a.node) - Number(!b.node) ||
    (a.startTime === b.startTime ? compareText(a.name, b.name) : a.startTime - b.startTime);
  return [...pods].reduce<Pod | undefined>(
    (newest, pod) => (newest && byAge(newest, pod) > 0 ? newest : pod),
    undefined,
  );
}

function newPodLabels(workload: Workload, seen: Template | undefined, hash: string, ordinal: number): Labels {
  const { controller, spec, ref } = workload;
  const labels: Labels = {
    ...memberOf(workload, ordinal)?.labels,
    ...(spec ? spec.template.metadata?.labels : seen?.labels),
  };
  if (controller.revisionLabel) labels[controller.revisionLabel] = hash;
  if (controller.runsToCompletion) labels['job-name'] = labels['batch.kubernetes.io/job-name'] = ref.name;
  if (ordinal >= 0) {
    labels['statefulset.kubernetes.io/pod-name'] = statefulName(workload, ordinal);
    labels['apps.kubernetes.io/pod-index'] = String(ordinal);
  }
  return labels;
}

/** The containers that webhooks added to the workload's running pods, and would add to a new one. */
function injectedContainers(workload: Workload, seen: Template | undefined, { containers = [] }: PodSpec): Container[] {
  const running = workload.spec && !isChanged(workload) ? seen?.spec.containers : undefined;
  return running?.filter(({ name }) => !containers.some((each) => each.name === name)) ?? [];
}

function newPodSpec(workload: Workload, seen: Template | undefined): PodSpec {
  const { nodeName: _, ...own } = (workload.spec ? workload.spec.template.spec : seen?.spec) ?? {};
  const injected = injectedContainers(workload, seen, own);
  const spec = injected.length > 0 ? { ...own, containers: [...(own.containers ?? []), ...injected] } : own;
  return workload.controller.perNode ? withDaemonTolerations(spec) : spec;
}

function ownerSelectorOf(workload: Workload, seen: Template | undefined, labels: Labels): LabelSelector | undefined {
  const { spec, controller } = workload;
  if (!controller.defaultSpread) return undefined;
  const selector = spec ? (spec.selector ?? { matchLabels: spec.template.metadata?.labels }) : seen?.ownerSelector;
  return withHash(selector, labels[TEMPLATE_HASH]);
}

/** Keeps each workload's current revision, and makes pod templates from it. */
export class Revisions {
  readonly #world: World;
  readonly #current = new Map<Workload, Revision>();
  /** The template of each workload's newest pod in the input. */
  readonly #seen = new Map<Workload, Template | undefined>();
  readonly #successors = new Map<Template, Template | Rejected>();

  constructor(world: World) {
    this.#world = world;
  }

  /** Called once the input's pods are in. */
  start(workload: Workload): void {
    const pods = activePods(workload);
    const changed = isChanged(workload);
    const seen = newestOf(workload.pods)?.template;
    this.#seen.set(workload, seen);
    const sample = changed || pods.length === 0 ? undefined : seen;
    const started = pods.filter((pod) => pod.node);
    this.#current.set(workload, {
      hash: sample?.labels[TEMPLATE_HASH] ?? sample?.labels[REVISION_HASH] ?? nameSuffix(workload.id, 8),
      since: changed ? this.#world.cluster.nextPodId : 0,
      neverReady: !changed && started.length > 0 && started.every((pod) => pod.neverReady),
      sample,
      templates: new Map(),
    });
  }

  of(workload: Workload): Revision {
    return this.#current.get(workload)!;
  }

  /** The template of the workload's newest pod in the input. */
  seen(workload: Workload): Template | undefined {
    return this.#seen.get(workload);
  }

  /** As `kubectl rollout restart`: the same template under a new hash. */
  restart(workload: Workload): void {
    const { cluster } = this.#world;
    const { hash, neverReady } = this.of(workload);
    const next = { hash: `${hash}r`, since: cluster.nextPodId, neverReady, sample: undefined, templates: new Map() };
    cluster.journal.set(this.#current, workload, next);
  }

  /** The template of a new pod of the current revision. */
  template(workload: Workload, ordinal = -1): Template | Rejected {
    const revision = this.of(workload);
    return memo(revision.templates, ordinal, () =>
      revision.sample && ordinal < 0 ? this.successor(revision.sample) : this.#make(workload, revision.hash, ordinal),
    );
  }

  /** The template of a pod that takes the place of one of these. */
  successor(template: Template): Template | Rejected {
    return memo(this.#successors, template, () => {
      const { admission } = this.#world;
      const admitted = admission.readmit({ ...template, spec: admission.withCurrentPriority(template.spec) });
      const spec =
        'rejected' in admitted ? admitted : withQuotaConstraints(this.#world, template.workload, admitted, true);
      if (spec === template.spec) return template;
      return 'rejected' in spec ? spec : this.#world.cluster.templates.intern({ ...template, spec });
    });
  }

  #make(workload: Workload, hash: string, ordinal: number): Template | Rejected {
    const { admission, cluster } = this.#world;
    const seen = this.#seen.get(workload);
    const labels = newPodLabels(workload, seen, hash, ordinal);
    const written = newPodSpec(workload, seen);
    const spec = ordinal < 0 ? written : { ...written, volumes: this.#volumes(workload, written, ordinal) };
    const draft = { namespace: workload.ref.namespace, labels, spec };
    const defaulted = admission.admit(draft, (reason) => this.#world.assume(workload.ref, reason));
    if ('rejected' in defaulted) return defaulted;
    const admitted =
      this.#world.quotas.replicaSetRefusal(workload) ?? withQuotaConstraints(this.#world, workload, defaulted, false);
    if ('rejected' in admitted) return admitted;
    return cluster.templates.intern({
      workload,
      labels,
      spec: admitted,
      ownerSelector: ownerSelectorOf(workload, seen, labels),
    });
  }

  /** A StatefulSet pod's volumes. A claim that is not there yet is made from its template, and outlives the pod. */
  #volumes(workload: Workload, spec: PodSpec, ordinal: number): Volume[] | undefined {
    const pod = statefulName(workload, ordinal);
    const { namespace } = workload.ref;
    const held = memberOf(workload, ordinal)?.volumes;
    if (held) return [...held, ...(spec.volumes ?? []).filter(({ name }) => held.every((each) => each.name !== name))];
    const templates = workload.spec?.stateful?.claims;
    if (!templates) {
      const renumber = (claimName: string): string => claimName.replace(new RegExp(`(?<=-)\\d+$`), String(ordinal));
      return spec.volumes?.map((volume) => {
        const claim = volume.persistentVolumeClaim?.claimName;
        return claim?.includes(`-${workload.ref.name}-`)
          ? { ...volume, persistentVolumeClaim: { claimName: renumber(claim) } }
          : volume;
      });
    }
    const own = templates.map(({ metadata, spec: claim }): Volume => {
      const name = `${metadata?.name}-${pod}`;
      memo(this.#world.cluster.storage.claims, `${namespace}/${name}`, () => ({
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name, namespace, annotations: metadata?.annotations },
        spec: claim,
      }));
      return { name: metadata?.name, persistentVolumeClaim: { claimName: name } };
    });
    return [...own, ...(spec.volumes ?? []).filter(({ name }) => own.every((each) => each.name !== name))];
  }
}
