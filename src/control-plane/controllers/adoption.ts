// Joins what an operator's custom resource asks for with what a dump shows the operator to have made of it.
import { compareText, groupBy, sum } from '../../model/collections.ts';
import { groupOf, refKey, refOf } from '../../model/document.ts';
import type { Document } from '../../model/document.ts';
import type { Container, KubeObject, Labels, PodObject, PodSpec, PodTemplateSpec } from '../../model/objects.ts';
import type { Member } from '../../model/operated.ts';
import { sameValue } from '../../model/patch.ts';
import { milli } from '../../model/quantity.ts';
import { selects } from '../../model/selector.ts';
import type { WorkloadSpec } from '../../model/workload-spec.ts';

export interface WorkloadEntry {
  document: Document;
  spec: WorkloadSpec;
}

/** The pods and the workloads, such as a StatefulSet, that an operator has made for one of its workloads. */
export interface Adopted {
  children: WorkloadSpec[];
  pods: PodObject[];
}

/** Finds the custom resource's workload to which a pod, or a workload that an operator has made, belongs. */
export class Adopters {
  readonly #byNamespace: Map<string, WorkloadEntry[]>;

  constructor(entries: readonly WorkloadEntry[]) {
    const operated = entries.filter(({ spec }) => spec.operated);
    this.#byNamespace = groupBy(operated, ({ spec }) => spec.ref.namespace);
  }

  /** `labels` are those of its pods. */
  of({ metadata }: KubeObject, labels: Labels | undefined): WorkloadEntry | undefined {
    const { namespace = '', ownerReferences: owners = [] } = metadata;
    const candidates = owners.length > 0 ? this.#byNamespace.get(namespace) : undefined;
    const isOwner = ({ document: { object } }: WorkloadEntry): boolean =>
      owners.some(
        (owner) =>
          owner.kind === object.kind &&
          owner.name === object.metadata.name &&
          [groupOf(object), ''].includes(groupOf(owner)),
      );
    return (
      candidates?.find(({ spec }) => spec.operated!.adopts && selects(spec.operated!.adopts, labels)) ??
      candidates?.find((entry) => entry.spec.ref.component === undefined && isOwner(entry)) ??
      candidates?.find(({ spec }) =>
        owners.some(({ kind, name }) => spec.operated!.through?.kind === kind && spec.operated!.through.name === name),
      )
    );
  }
}

export function resourceKey({ document }: WorkloadEntry): string {
  return refKey(refOf(document.object));
}

/** `running`, with each field that differs between `before` and `after` taken from `after`. */
function withChanges<T extends object>(running: T | undefined, before: T | undefined, after: T | undefined): T {
  const keys = Object.keys({ ...before, ...after }) as (keyof T)[];
  const changed = keys.filter((key) => !sameValue(before?.[key], after?.[key]));
  const entries = Object.entries({ ...running, ...Object.fromEntries(changed.map((key) => [key, after?.[key]])) });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as T;
}

function containersIn({ spec }: PodTemplateSpec): Container[] {
  return spec?.containers ?? [];
}

/** Keeps what the operator adds and Stowage does not know of, such as sidecars and labels. */
function changedTemplate(running: PodTemplateSpec, before: PodTemplateSpec, after: PodTemplateSpec): PodTemplateSpec {
  if (sameValue(before, after)) return running;
  const named = ({ spec }: PodTemplateSpec, name: string | undefined): Container | undefined =>
    spec?.containers?.find((each) => each.name === name);
  const [main] = containersIn(after);
  // The main container is the first, if Stowage does not know its name.
  const alias = named(running, main?.name) ? undefined : containersIn(running)[0];
  const kept = containersIn(running).flatMap((container) => {
    const [was, is] = [before, after].map((each) => named(each, container === alias ? main?.name : container.name));
    return was && !is ? [] : withChanges(container, was, is);
  });
  const added = containersIn(after).filter(({ name }) => !named(before, name) && !named(running, name));
  return {
    metadata: {
      ...running.metadata,
      labels: withChanges(running.metadata?.labels, before.metadata?.labels, after.metadata?.labels),
    },
    spec: { ...withChanges(running.spec, before.spec, after.spec), containers: [...kept, ...added] },
  };
}

/** What the resource would have had to say to give these pods, judged by the fields that decide where they fit. */
function templateBehind(wanted: PodTemplateSpec, running: PodSpec = {}): PodTemplateSpec {
  const { spec = {} } = wanted;
  const hard = ({ nodeSelector, affinity = {}, topologySpreadConstraints = [] }: PodSpec): unknown[] => [
    Object.keys(spec.nodeSelector ?? {}).map((key) => nodeSelector?.[key]),
    affinity.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
    affinity.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.map((term) => term.topologyKey),
    topologySpreadConstraints
      .filter((each) => each.whenUnsatisfiable === 'DoNotSchedule')
      .map((each) => each.topologyKey),
    spec.tolerations?.filter((own) => !running.tolerations?.some((each) => sameValue(each, own))).length ?? 0,
  ];
  const tolerated = (hard(spec).at(-1) as number) === 0;
  const { nodeSelector, affinity, topologySpreadConstraints, tolerations } = running;
  const steering =
    tolerated && sameValue(hard(spec), hard(running))
      ? {}
      : { nodeSelector, affinity, topologySpreadConstraints, tolerations };
  const containers = spec.containers?.map((container, at) => {
    const has = running.containers?.find(({ name }) => name === container.name) ?? running.containers?.[at];
    const requests = Object.entries(container.resources?.requests ?? {});
    const same =
      at > 0 || requests.every(([name, amount]) => milli(amount) === milli(has?.resources?.requests?.[name]));
    return same ? container : { ...container, resources: has?.resources };
  });
  return { ...wanted, spec: { ...spec, ...steering, containers } };
}

/** The running pods keep their names, labels and claims. New ones are numbered on from the highest. */
function membersOf({ stateful, replicas = 1 }: WorkloadSpec, pods: readonly PodObject[]): Member[] {
  const numberOf = ({ name }: { name: string }): number => Number(/-(\d+)$/.exec(name)?.[1] ?? -1);
  const seen = pods
    .map(({ metadata: { name, labels }, spec }) => ({
      name,
      labels,
      volumes: spec?.volumes?.filter(({ persistentVolumeClaim }) => persistentVolumeClaim) ?? [],
    }))
    .sort((a, b) => numberOf(a) - numberOf(b) || compareText(a.name, b.name));
  const next = numberOf(seen.at(-1)!) + 1;
  const added = Array.from({ length: Math.max(0, replicas - seen.length) }, (_, at) => ({
    name: `${stateful!.name}-${next + at}`,
    labels: stateful!.members?.at(-1)?.labels && stateful!.members.length > 1 ? stateful!.members.at(-1)!.labels : {},
  }));
  return [...seen, ...added];
}

function templateOfPod({ metadata: { labels, annotations }, spec: bound }: PodObject): PodTemplateSpec {
  const { nodeName: _, ...spec } = bound ?? {};
  return { metadata: { labels, annotations }, spec };
}

export interface Reconciliation {
  spec: WorkloadSpec;
  previous: WorkloadSpec | undefined;
}

/** How the resource came into the input. One that is `implied` stands in for the owner of pods in a dump. */
export type Origin = 'dump' | 'manifest' | 'implied';

/** The one workload that the operator has made stands for the resource, with what has changed in that. */
function throughChild(
  own: WorkloadSpec,
  child: WorkloadSpec,
  before: WorkloadSpec,
  isChanged: boolean,
): Reconciliation {
  const made = { ...child, ref: own.ref, labels: own.labels, paths: own.paths, operated: own.operated };
  // An operator that sets OnDelete replaces the pods itself.
  if (own.strategy && (child.strategy?.type === 'OnDelete' || !child.stateful)) made.strategy = own.strategy;
  const template = changedTemplate(child.template, before.template, own.template);
  const replicas = before.replicas === own.replicas ? child.replicas : own.replicas;
  return { spec: { ...made, template, replicas }, previous: isChanged ? made : undefined };
}

function runningOf({ children: [child, ...others], pods }: Adopted): {
  running: PodTemplateSpec | undefined;
  count: number;
} {
  if (child) return { running: child.template, count: sum([child, ...others], ({ replicas = 1 }) => replicas) };
  return { running: pods[0] && templateOfPod(pods[0]), count: pods.length };
}

function withMembers(own: WorkloadSpec, pods: PodObject[]): WorkloadSpec['stateful'] {
  return own.stateful && pods.length > 0 ? { ...own.stateful, members: membersOf(own, pods) } : own.stateful;
}

/** What the operator works from, and what it worked from before the resource was changed. */
export function reconciled(
  own: WorkloadSpec,
  earlier: WorkloadSpec | undefined,
  { children, pods }: Adopted,
  origin: Origin,
): Reconciliation {
  const [child] = children;
  const { running, count } = runningOf({ children, pods });
  if (!running) return { spec: own, previous: earlier };

  const unknownBefore = { ...own, replicas: count, template: templateBehind(own.template, running.spec) };
  const before = earlier ?? (origin === 'manifest' ? unknownBefore : own);
  const isChanged =
    earlier !== undefined || !sameValue(before.template, own.template) || before.replicas !== own.replicas;
  if (children.length === 1) return throughChild(own, child!, before, isChanged);
  const stateful = withMembers(own, pods);
  const replicas = child && before.replicas === own.replicas ? count : own.replicas;
  const spec = { ...own, stateful, replicas };
  if (origin === 'implied') {
    const template = { ...running, metadata: own.template.metadata };
    return { spec: { ...spec, template, strategy: undefined }, previous: undefined };
  }
  return { spec, previous: isChanged ? before : undefined };
}
