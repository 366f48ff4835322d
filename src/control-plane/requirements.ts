// Resolves each Requirement to the workloads that it selects.
import { groupBy, memo, sum, unique } from '../model/collections.ts';
import type { Document, Documents } from '../model/document.ts';
import { activePods, podLabelsOf, type Workload } from '../model/pod.ts';
import { parseDuration, scaled } from '../model/quantity.ts';
import { type Requirement, requirementsIn, type ScenarioKind } from '../model/requirement.ts';
import { selectsWorkload } from '../model/selector.ts';
import { majority } from './etcd-quorum.ts';

const DEFAULT_SCENARIOS: readonly ScenarioKind[] = ['NodeLoss', 'ZoneLoss', 'Drain', 'Rollout'];

/** How many Ready pods one workload must keep, or several between them. */
export interface ReadyMinimum {
  /** That of its Requirement. */
  name: string;
  members: readonly Workload[];
  minReady: number | string;
  through: readonly ScenarioKind[];
  /** Whether `through` is written out. A cluster with one zone then fails ZoneLoss, which is otherwise left out there. */
  isExplicit?: boolean;
  maxDowntimeSeconds?: number;
}

export function wantedPods(workload: Workload): number {
  return workload.controller.perNode ? activePods(workload).length : workload.replicas;
}

export function neededBy({ minReady, members }: ReadyMinimum): number {
  const size = sum(members, wantedPods);
  return minReady === 'Majority' ? Math.min(size, majority(size)) : scaled(minReady, size, 'up');
}

export function allowsOutage({ minReady }: ReadyMinimum): boolean {
  return minReady === 0 || minReady === '0%';
}

function minimumsOf({ metadata: { name }, spec }: Requirement, selected: readonly Workload[]): ReadyMinimum[] {
  const shared = {
    name,
    minReady: spec.minReady,
    through: spec.through ?? DEFAULT_SCENARIOS,
    isExplicit: spec.through !== undefined,
    maxDowntimeSeconds: parseDuration(spec.maxDowntime),
  };
  // A selector that takes in a whole namespace does not mean its Jobs to stay Ready.
  const serving = selected.filter(({ controller, nodeBound }) => !controller.runsToCompletion && !nodeBound);
  const meant = serving.length === 0 || allowsOutage({ ...shared, members: [] }) ? selected : serving;
  const groups = spec.together && meant.length > 0 ? [meant] : meant.map((workload) => [workload]);
  return groups.map((members) => ({ ...shared, members }));
}

export class Requirements {
  /** A Requirement that selects nothing has no minimum. */
  readonly all = new Map<Document<Requirement>, ReadyMinimum[]>();
  readonly #byWorkload = new Map<Workload, ReadyMinimum[]>();

  constructor(documents: Documents, workloads: readonly Workload[]) {
    const given = requirementsIn(documents);
    const byNamespace = groupBy(given.length > 0 ? workloads : [], ({ ref }) => ref.namespace);
    for (const document of given) {
      const { spec } = document.object;
      const selected = unique(spec.workloads.namespaces)
        .flatMap((namespace) => byNamespace.get(namespace) ?? [])
        .filter((each) => selectsWorkload(spec, each.ref.namespace, each.spec?.labels ?? {}, podLabelsOf(each)));
      this.all.set(document, minimumsOf(document.object, selected));
    }
    const minimums = [...this.all.values()].flat();
    for (const minimum of minimums.filter((each) => !allowsOutage(each)))
      for (const member of minimum.members) memo(this.#byWorkload, member, () => []).push(minimum);
    // Where two Requirements differ, the stricter one counts.
    for (const { members, through } of minimums.filter(allowsOutage))
      for (const member of members) {
        const free = through.filter((kind) => this.of(member).every((each) => !each.through.includes(kind)));
        member.mayGoDownIn = [...(member.mayGoDownIn ?? []), ...free];
      }
  }

  /** The minimums above 0 in which the workload has a part. */
  of(workload: Workload): readonly ReadyMinimum[] {
    return this.#byWorkload.get(workload) ?? [];
  }
}
