import type { FieldPath } from '../model/document.ts';
import type { KubeObject, Toleration } from '../model/objects.ts';
import { applyEdits, sameValue, valueAt } from '../model/patch.ts';
import type { Edit } from '../model/patch.ts';

function covers(held: Toleration, wanted: Toleration): boolean {
  return (
    (!held.key || held.key === wanted.key) &&
    (!held.effect || held.effect === wanted.effect) &&
    (held.operator === 'Exists' || (held.value ?? '') === (wanted.value ?? ''))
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

  add<T>(path: FieldPath, value: T, isAlike: (held: T) => boolean = (held) => sameValue(held, value)): void {
    if (!this.list<T>(path).some(isAlike)) this.edit({ op: 'append', path, value });
  }

  /** A keyless toleration does not stand in for one by name: only naming a taint shows that a pod is meant for it. */
  tolerate(path: FieldPath, tolerations: readonly Toleration[]): void {
    for (const wanted of tolerations) {
      this.add(path, wanted, (held) => Boolean(held.key) === Boolean(wanted.key) && covers(held, wanted));
    }
  }

  /** The edits made since the last call. */
  take(): Edit[] {
    return this.#edits.splice(0);
  }
}
