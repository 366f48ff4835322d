import type { KubeObject } from '../model/objects.ts';
import { applyEdits, type Edit, valueAt } from '../model/patch.ts';

function operation(object: KubeObject, edit: Edit): unknown {
  const pointer = (path: readonly unknown[]): string =>
    path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
  if (edit.op === 'remove') return { op: 'remove', path: pointer(edit.path) };
  const missing = edit.path.findIndex((_, at) => valueAt(object, edit.path.slice(0, at + 1)) === undefined);
  if (missing < 0)
    return edit.op === 'set'
      ? { op: 'replace', path: pointer(edit.path), value: edit.value }
      : { op: 'add', path: `${pointer(edit.path)}/-`, value: edit.value };
  const path = edit.path.slice(0, missing + 1);
  return { op: 'add', path: pointer(path), value: valueAt(applyEdits(object, [edit]), path) };
}

/** An item for a kustomization's `patches`. `name` is the object's before that kustomization adds its prefix. */
export function kustomizePatch(
  object: KubeObject,
  edits: readonly Edit[],
  name = object.metadata.name,
): { target: object; patch: string } {
  const operations = edits.map((edit, at) => operation(applyEdits(object, edits.slice(0, at)), edit));
  return {
    target: { kind: object.kind, name },
    patch: `${operations.map((each) => `- ${JSON.stringify(each)}`).join('\n')}\n`,
  };
}
