// The workloads that need some number of their pods to work at all.
import { compareText, groupBy, sum, unique } from '../model/collections.ts';
import { type Documents, groupOf, refKey } from '../model/document.ts';
import type { KubeObject, PodObject } from '../model/objects.ts';
import type { Workload } from '../model/pod.ts';
import { scaled } from '../model/quantity.ts';
import { labelOf } from '../model/selector.ts';
import type { Owners } from './controllers/owners.ts';
import { majority } from './etcd-quorum.ts';
import type { World } from './world.ts';
import type { Operated } from '../model/operated.ts';

export const QUORUM_ANNOTATION = 'stowage.dev/quorum';

/** Workloads whose pods vote together. Findings about it are on the first. */
export interface Quorum {
  members: readonly Workload[];
  size: number;
  needed: number;
  /** Why it is taken for a quorum, if nothing declares it. */
  recognised?: string;
}

const markOf = (object: { metadata?: Partial<KubeObject['metadata']> } | undefined): string | undefined =>
  labelOf(object?.metadata?.annotations, QUORUM_ANNOTATION);

/** The annotation on the object, or on the nearest of its owners that has one. */
function inheritedMark(documents: Documents, object: KubeObject | undefined, depth = 4): string | undefined {
  const owner = object?.metadata.ownerReferences?.[0];
  const next = owner && documents.named(owner.kind, groupOf(owner), object.metadata.namespace, owner.name);
  return markOf(object) ?? (next && depth > 0 ? inheritedMark(documents, next.object, depth - 1) : undefined);
}

function addMarksOfPods(marks: Map<Workload, string>, documents: Documents, owners: Owners): void {
  for (const document of documents.of<PodObject>('Pod')) {
    const mark = inheritedMark(documents, document.object);
    const workload = mark === undefined ? undefined : owners.known(document.object);
    // A changed workload may have dropped what its running pods still carry.
    if (workload && !marks.has(workload) && !workload.document?.previous) marks.set(workload, mark!);
  }
}

/** Each workload's annotation: its own, its template's, an owner's, or else that of its running pods. */
export function quorumMarks(
  documents: Documents,
  workloads: readonly Workload[],
  owners: Owners,
): Map<Workload, string> {
  const marks = new Map<Workload, string>();
  const isUsed = documents.all.some(({ object }) => markOf(object) !== undefined);
  for (const workload of workloads) {
    const object = workload.document?.object;
    const mark =
      markOf(object) ?? markOf(workload.spec?.template) ?? (isUsed ? inheritedMark(documents, object) : undefined);
    if (mark !== undefined) marks.set(workload, mark);
  }
  if (isUsed) addMarksOfPods(marks, documents, owners);
  return marks;
}

function votingKey({ ref, spec }: Workload): string | undefined {
  return spec?.operated?.quorum && `${ref.namespace} ${spec.operated.quorum.name}`;
}

function votingGroups({ cluster }: World): Map<string | undefined, Workload[]> {
  const voters = cluster.workloads.filter(votingKey).sort((a, b) => compareText(refKey(a.ref), refKey(b.ref)));
  return groupBy(voters, votingKey);
}

function neededByMark(mark: string | undefined, size: number): number | undefined {
  if (mark && /^\d+%$/.test(mark)) return scaled(mark, size, 'up');
  return Number(mark) >= 1 ? Number(mark) : undefined;
}

function recognisedQuorum({ hooks }: World, workload: Workload): Quorum | undefined {
  const size = workload.replicas;
  const quorum = { members: [workload], size, needed: majority(size) };
  if (hooks.isQuorum?.(workload)) return quorum;
  const recognised = size > 1 ? hooks.recognisesQuorum?.(workload) : undefined;
  return recognised ? { ...quorum, recognised } : undefined;
}

function operatedQuorum({ spec }: Workload): Operated['quorum'] {
  return spec?.operated?.quorum;
}

/** The quorum to which a workload belongs: by its annotation, of which `"true"` is a majority, by its kind, or by its looks. */
export function quorumOf(world: World, workload: Workload): Quorum | undefined {
  const mark = world.quorumMarks.get(workload);
  const own = operatedQuorum(workload);
  if (mark === 'false') return undefined;
  if (mark === undefined && !own) return recognisedQuorum(world, workload);
  const members = own
    ? world
        .derived(votingGroups)
        .get(votingKey(workload))!
        .filter(({ replicas }) => replicas > 0)
    : [workload];
  if (!members.includes(workload)) return undefined;
  const size = sum(members, ({ replicas }) => replicas);
  const { needed = majority(size), recognised } = own ?? {};
  return {
    members,
    size,
    needed: neededByMark(mark, size) ?? needed,
    recognised: mark === undefined ? recognised : undefined,
  };
}

/** How many ready replicas a workload needs for its quorum, while the other members stay as they are now. */
export function quorumSize(world: World, workload: Workload): number | undefined {
  const quorum = quorumOf(world, workload);
  if (!quorum) return workload.spec?.operated?.redundant ? 0 : undefined;
  return Math.max(0, quorum.needed - sum(quorum.members, (each) => (each === workload ? 0 : each.ready)));
}

/** The workloads whose Ready pods are counted with this one's, by a quorum or a Requirement. It is one of them. */
export function countedWith(world: World, workload: Workload): Workload[] {
  const required = world.requirements.of(workload).flatMap(({ members }) => members);
  return unique([...(quorumOf(world, workload)?.members ?? [workload]), ...required]);
}

/** Whether the workload is down just now, or has lost its quorum. */
export function isOutOfService(world: World, workload: Workload): boolean {
  return workload.ready < (quorumSize(world, workload) ?? 1);
}
