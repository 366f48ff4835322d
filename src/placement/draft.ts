import type { FieldPath } from '../model/document.ts';
import type { KubeObject, Toleration } from '../model/objects.ts';
import { applyEdits, sameValue, valueAt } from '../model/patch.ts';
import type { Edit } from '../model/patch.ts';

function covers(existing: Toleration, wanted: Toleration): boolean {
  return (
    (!existing.key || existing.key === wanted.key) &&
    (!existing.effect || existing.effect === wanted.effect) &&
    (existing.operator === 'Exists' || (existing.value ?? '') === (wanted.value ?? ''))
  );
}

/** An object being edited. An edit that would change nothing is not made, which keeps the policy idempotent. */
export class Draft {
  object: KubeObject;
  #edits: Edit[] = [];

  constructor(object: KubeObject) {
    this.object = object;
  }

  list<T>(path: FieldPath): T[] {
    return (valueAt(this.object, path) as T[] | undefined) ?? [];
  }

  edit(edit: Edit): void {
    this.#edits.push(edit);
    this.object = applyEdits(this.object, [edit]);
  }

  set(path: FieldPath, value: unknown): void {
    if (sameValue(valueAt(this.object, path), value)) return;
    this.edit(value === undefined ? { op: 'remove', path } : { op: 'set', path, value });
  }

  add<T>(
    path: FieldPath,
    value: T,
    isEquivalent: (existing: T) => boolean = (existing) => sameValue(existing, value),
  ): void {
    if (!this.list<T>(path).some(isEquivalent)) this.edit({ op: 'append', path, value });
  }

  /** A toleration without a key does not count: only one that names the taint shows that a pod belongs on the node. */
  tolerate(path: FieldPath, tolerations: readonly Toleration[]): void {
    for (const wanted of tolerations) {
      this.add(path, wanted, (existing) => Boolean(existing.key) === Boolean(wanted.key) && covers(existing, wanted));
    }
  }

  /** The edits made since the last call. */
  take(): Edit[] {
    return this.#edits.splice(0);
  }
}
