import { groupBy } from '../../model/collections.ts';
import { groupOf } from '../../model/document.ts';
import type { Source } from '../../model/document.ts';
import { valueAt } from '../../model/patch.ts';
import { count } from '../../model/words.ts';
import { isHarmless } from '../../platforms/harmless-kinds.ts';
import { isFromCluster } from './objects.ts';

interface UnreadObject {
  /** With its API group, as in `Cluster (postgresql.cnpg.io)`. */
  kind: string;
  source: Source;
  exported: boolean;
}

export function mayMakePods(value: Record<string, unknown>): boolean {
  const group = groupOf({ apiVersion: String(value['apiVersion']) });
  return (
    !isHarmless(String(value['kind']), group, value) ||
    Boolean(valueAt(value, ['spec', 'template', 'spec', 'containers']))
  );
}

/** The objects whose kind is not in the table of kinds, and is not known to be harmless. */
export class Unread {
  /** By identity, so that an object that is given twice counts once. */
  readonly #objects = new Map<string, UnreadObject>();

  get kinds(): string[] {
    return [...new Set([...this.#objects.values()].map(({ kind }) => kind))];
  }

  add(value: Record<string, unknown>, source: Source): void {
    const [name, group] = [String(value['kind']), groupOf({ apiVersion: String(value['apiVersion']) })];

    const kind = group ? `${name} (${group})` : name;
    const identity = JSON.stringify([
      kind,
      valueAt(value, ['metadata', 'namespace']),
      valueAt(value, ['metadata', 'name']) ?? this.#objects.size,
    ]);
    if (this.#objects.get(identity)?.exported === false) return;
    this.#objects.set(identity, { kind, source, exported: isFromCluster(value) });
  }

  /** A gap for each kind. In a dump, the running pods already show what the cluster's own objects have done. */
  gaps(hasDump: boolean): string[] {
    const missed = [...this.#objects.values()].filter(({ exported }) => !exported || !hasDump);
    return [...groupBy(missed, ({ kind }) => kind)].map(([kind, objects]) => {
      const { file, line } = objects[0]!.source;
      const [verb, subject] = objects.length === 1 ? ['was', 'It'] : ['were', 'The first'];
      return `${count(objects.length, 'object')} of kind ${kind} ${verb} not read. ${subject} is at ${file}:${line}. This kind could create, size or steer pods or nodes, and none of that was checked. A dump of a cluster where it is applied shows the pods that result, and a WorkloadKind can declare them.`;
    });
  }
}
