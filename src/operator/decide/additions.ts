// Records in an annotation what each Placement added to an object, so that it can be removed again.
import { fields, integer, isRecord, list, text } from '../../model/decode.ts';
import type { FieldPath } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import { applyEdits, sameValue, valueAt } from '../../model/patch.ts';
import type { Edit } from '../../model/patch.ts';
import { labelOf } from '../../model/selector.ts';
import { exclusiveTaint } from '../../placement/pool.ts';

/**
 * The annotation that holds an object's Additions as JSON. One patch writes both, so a crash cannot make them disagree.
 */
export const APPLIED = 'stowage.dev/applied';
export const TAINTS: FieldPath = ['spec', 'taints'];

/** One thing that a Placement put on an object, with all that is needed to take it off again. */
export interface Addition {
  /** The Placement's name. */
  by: string;
  op: 'append' | 'set';
  path: FieldPath;
  value: unknown;
  /** What a `set` replaced. */
  was?: unknown;
  /** How many steps of the path existed before. The maps and lists beyond them are removed once they are empty. */
  own: number;
}

const any = (value: unknown): unknown => value;
const decodeRecord = list(
  fields<Addition>(
    {
      by: text,
      op: (value) => (value === 'append' || value === 'set' ? value : undefined),
      path: list((step) => (typeof step === 'number' ? integer(0)(step) : text(step))),
      value: any,
      was: any,
      own: integer(0),
    },
    { required: ['by', 'op', 'path', 'value', 'own'] },
  ),
);

const PLACEMENT_FIELDS =
  /\/(tolerations|nodeSelector|affinity|topologySpreadConstraints|labels|replicas|maxUnavailable)\//;

/**
 * Others can write the annotation. A kubelet may not remove its node's taints, and must not trick the operator into it.
 */
function isPlausible({ kind }: KubeObject, { by, op, path, value }: Addition): boolean {
  if (kind === 'Node') return op === 'append' && sameValue(path, TAINTS) && sameValue(value, exclusiveTaint(by));
  return path[0] === 'spec' && PLACEMENT_FIELDS.test(`${path.join('/')}/`);
}

export function recordOf(object: KubeObject): Addition[] {
  const written = labelOf(object.metadata.annotations, APPLIED);
  if (written === undefined) return [];
  try {
    return decodeRecord(JSON.parse(written)).filter((addition) => isPlausible(object, addition));
  } catch {
    // With no record to go by, what is on the object counts as its owner's.
    return [];
  }
}

/** Turns a Placement's edits into Additions. `base` is the object without any additions. */
export function toAdditions(by: string, base: KubeObject, edits: readonly Edit[]): Addition[] {
  return edits.flatMap((edit): Addition[] => {
    if (edit.op === 'remove') return [];
    const { op, path, value } = edit;
    // A first term is recorded requirement by requirement, as others may add their own to it.
    if (op === 'append' && path.at(-1) === 'nodeSelectorTerms' && !valueAt(base, [...path, 0])) {
      const requirements = valueAt(value, ['matchExpressions']) as unknown[];
      const inner = [...path, 0, 'matchExpressions'];
      return toAdditions(
        by,
        base,
        requirements.map((each) => ({ op, path: inner, value: each })),
      );
    }
    const own = path.filter((_, at) => valueAt(base, path.slice(0, at + 1)) !== undefined).length;
    return [{ by, op, path, value, was: op === 'set' ? valueAt(base, path) : undefined, own }];
  });
}

export function by(name: string, additions: readonly Addition[]): Addition[] {
  return additions.filter((addition) => addition.by === name);
}

/** Whether two records ask for the same. What they replaced may differ. */
export function sameIntent(a: readonly Addition[], b: readonly Addition[]): boolean {
  const intent = ({ by, path, value }: Addition): unknown => ({ by, path, value });
  return sameValue(a.map(intent), b.map(intent));
}

/** The path itself, then the same path through every other item of its list, because items can be reordered. */
function candidatePaths(object: KubeObject, path: FieldPath): FieldPath[] {
  const at = path.findIndex((step) => typeof step === 'number');
  const items = at < 0 ? undefined : valueAt(object, path.slice(0, at));
  return [path, ...(Array.isArray(items) ? items.map((_, index) => path.with(at, index)) : [])];
}

function withoutEmpties(object: KubeObject, path: FieldPath, own: number): KubeObject {
  if (path.length <= own) return object;
  const value = valueAt(object, path) ?? {};
  if (typeof value !== 'object' || Object.keys(value).length > 0) return object;
  return withoutEmpties(applyEdits(object, [{ op: 'remove', path }]), path.slice(0, -1), own);
}

/**
 * Removes one addition. It returns undefined if someone else has since removed or changed it, and it is then left
 * alone.
 */
function undone(object: KubeObject, { op, path, value, was, own }: Addition): KubeObject | undefined {
  if (op === 'set') {
    if (!sameValue(valueAt(object, path), value)) return undefined;
    if (was !== undefined) return applyEdits(object, [{ op, path, value: was }]);
    return withoutEmpties(applyEdits(object, [{ op: 'remove', path }]), path, own);
  }
  for (const place of candidatePaths(object, path)) {
    const items = valueAt(object, place);
    const at = Array.isArray(items) ? items.findLastIndex((item) => sameValue(item, value)) : -1;
    if (at >= 0) return withoutEmpties(applyEdits(object, [{ op: 'remove', path: [...place, at] }]), place, own);
  }
  return undefined;
}

/** The object as its owner wants it, and the additions that were still on it. */
export function strip(object: KubeObject, record: readonly Addition[]): { base: KubeObject; applied: Addition[] } {
  let base = object;
  const applied: Addition[] = [];
  for (const addition of record.toReversed()) {
    const without = undone(base, addition);
    if (without) applied.unshift(addition);
    base = without ?? base;
  }
  return { base, applied };
}

/** Merely reordering a pod template's list would roll its pods, so a list with the same items stays as it is. */
function inSameOrder(current: unknown, wanted: unknown): unknown {
  if (current === wanted) return current;
  if (isRecord(current) && isRecord(wanted)) {
    return Object.fromEntries(Object.entries(wanted).map(([key, value]) => [key, inSameOrder(current[key], value)]));
  }
  if (!Array.isArray(current) || !Array.isArray(wanted)) return wanted;
  const items = wanted.map((item, at) => inSameOrder(current[at], item));
  const copies = (among: unknown[], item: unknown): number => among.filter((each) => sameValue(each, item)).length;
  const same = items.length === current.length && items.every((item) => copies(items, item) === copies(current, item));
  return same ? current : items;
}

/**
 * Returns the object with `applied` removed, and `next` added and recorded. It works on a pruned object or a whole one.
 */
export function rewrite<T extends KubeObject>(object: T, applied: readonly Addition[], next: readonly Addition[]): T {
  const spec = inSameOrder(object.spec, applyEdits(strip(object, applied).base, next).spec);
  const path = ['metadata', 'annotations', APPLIED];
  const record: Edit = next.length > 0 ? { op: 'set', path, value: JSON.stringify(next) } : { op: 'remove', path };
  return applyEdits({ ...object, spec }, [record]);
}
