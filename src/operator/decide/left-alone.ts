// Finds the objects that the operator must leave as their owners wrote them.
import { unique } from '../../model/collections.ts';
import { type Document, type FieldPath, refKey, refOf } from '../../model/document.ts';
import { formatPath } from '../../model/errors.ts';
import type { KubeObject, PodObject } from '../../model/objects.ts';
import { selects } from '../../model/selector.ts';
import { listOf } from '../../model/words.ts';
import { KNOWN_WORKLOADS } from '../../platforms/workload-kinds.ts';
import { type Addition, by, recordOf, sameIntent, strip } from './additions.ts';
import type { ManagedObject } from './compare-additions.ts';
import { type Applier, ownedField, takenField } from './field-owners.ts';

/** Why an object gets nothing from a Placement. */
export interface WriteObstacle {
  reason: 'Contested' | 'FieldConflict';
  message: string;
}

export interface LeftAlone extends WriteObstacle {
  /** With all that the Placements ask of it. */
  subject: ManagedObject;
  /** The Placements of which it gets nothing. */
  placements: string[];
  /** Whether its pods have it all the same, from the webhook. */
  steered: boolean;
}

/** What is known of the others who write to the cluster's objects. */
export interface OtherWriters {
  appliers?: ReadonlyMap<Document, readonly Applier[]>;
  /** Whether something keeps undoing these additions of one Placement. */
  keepsUndoing?: (object: KubeObject, additions: readonly Addition[]) => boolean;
}

export function nameOf({ document }: Pick<ManagedObject, 'document'>): string {
  return refKey(refOf(document.object));
}

export function baseOf({ document, applied }: ManagedObject): KubeObject {
  return strip(document.object, applied).base;
}

function remedy({ op, path, value }: Addition): string {
  const [field, json] = [formatPath(path), JSON.stringify(value)];
  return op === 'append' ? `add ${json} to ${field}` : `leave out ${field} or set it to ${json}`;
}

type Blocked = WriteObstacle & { additions: Addition[] };

function conflictOf(subject: ManagedObject, appliers: readonly Applier[]): Blocked | undefined {
  if (appliers.length === 0) return undefined;
  const base = baseOf(subject);
  const owned = subject.wanted.flatMap((addition) => {
    const field = ownedField(base, appliers, addition.path) ?? takenField(base, appliers, addition.path);
    return field ? { addition, text: `"${field.manager}" applies ${formatPath(field.path)}` } : [];
  });
  if (owned.length === 0) return undefined;
  const additions = owned.map(({ addition }) => addition);
  const message =
    `${nameOf(subject)} is left alone, because ${listOf(unique(owned.map(({ text }) => text)))} server-side. ` +
    `In its manifest, ${additions.map(remedy).join(', and ')}`;
  return { reason: 'FieldConflict', message, additions };
}

function contestOf(subject: ManagedObject, { keepsUndoing }: OtherWriters): Blocked | undefined {
  const { document, applied, wanted } = subject;
  const additions = unique(wanted.map((addition) => addition.by)).flatMap((name) => {
    const own = by(name, wanted);
    return !sameIntent(by(name, applied), own) && keepsUndoing?.(document.object, own) ? own : [];
  });
  if (additions.length === 0) return undefined;
  const message =
    `Something keeps undoing the change to ${nameOf(subject)}, so it is left as its owner wrote it. ` +
    'Make that controller ignore these fields, or give it the output of stowage render';
  return { reason: 'Contested', message, additions };
}

/** The path in a pod of a field that the webhook sets. */
export function podPath(path: FieldPath): FieldPath | undefined {
  const at = path.findIndex((step) => step === 'tolerations' || step === 'affinity' || step === 'labels');
  return at < 0 ? undefined : [path[at] === 'labels' ? 'metadata' : 'spec', ...path.slice(at)];
}

/** The webhook may be installed and yet be down or never called, so only the pods themselves show that it works. */
function isSteered({ document: { object }, wanted }: ManagedObject, pods: readonly PodObject[]): boolean {
  const [workload] = KNOWN_WORKLOADS.workloadsIn(object);
  // The DaemonSet controller chooses nodes by the template, before any webhook sees a pod.
  if (!workload || object.kind === 'DaemonSet' || !wanted.every(({ path }) => podPath(path))) return false;
  const onPod = wanted.map((addition) => ({ ...addition, path: podPath(addition.path)! }));
  const own = pods.filter(
    ({ metadata: { namespace, labels, deletionTimestamp }, status }) =>
      namespace === workload.ref.namespace &&
      !deletionTimestamp &&
      !/Succeeded|Failed/.test(status?.phase ?? '') &&
      selects(workload.selector, labels),
  );
  return own.length > 0 && own.every((pod) => strip(pod, onPod).applied.length === onPod.length);
}

/** One Placement's additions may rest on another's, so only one that is whole without the blocked ones stays. */
function placementsToWithdraw({ document, applied, wanted }: ManagedObject, { additions }: Blocked): string[] {
  const blocked = new Set(additions.map((addition) => addition.by));
  const wereApplied = recordOf(document.object).some((addition) => blocked.has(addition.by));
  return unique(wanted.map((addition) => addition.by)).filter(
    (name) => blocked.has(name) || wereApplied || !sameIntent(by(name, applied), by(name, wanted)),
  );
}

export function findLeftAlone(
  documents: readonly Document[],
  subjects: readonly ManagedObject[],
  others: OtherWriters,
): LeftAlone[] {
  let pods: PodObject[] | undefined;
  return subjects.flatMap((subject): LeftAlone[] => {
    const blocked = conflictOf(subject, others.appliers?.get(subject.document) ?? []) ?? contestOf(subject, others);
    if (!blocked) return [];
    pods ??= documents.flatMap(({ object }) => (object.kind === 'Pod' ? [object as PodObject] : []));
    const { reason, message } = blocked;
    // Right after a reset the pods are still those of the operator's own template, which says nothing of the webhook.
    const steered = recordOf(subject.document.object).length === 0 && isSteered(subject, pods);
    return [{ reason, message, subject, placements: placementsToWithdraw(subject, blocked), steered }];
  });
}

/** Whether someone has removed a toleration that the Placement added. Its affinity alone may allow no node. */
export function lostToleration(name: string, { document: { object } }: ManagedObject): boolean {
  const tolerations = by(name, recordOf(object)).filter(({ path }) => path.at(-1) === 'tolerations');
  return strip(object, tolerations).applied.length < tolerations.length;
}
