import { isRecord } from '../model/decode.ts';
import { groupOf } from '../model/document.ts';
import type { FieldPath } from '../model/document.ts';
import type { KubeObject } from '../model/objects.ts';
import { applyEdits, valueAt } from '../model/patch.ts';
import type { Edit } from '../model/patch.ts';
import { safe, shellWord } from '../model/words.ts';

interface Operation {
  op: 'test' | 'add' | 'replace' | 'remove';
  path: string;
  value?: unknown;
}

/** The fields that tell a list's items apart. */
const NAMING = ['name', 'key', 'operator', 'effect', 'topologyKey'];
const BUILT_IN = /^(|apps|batch|policy|autoscaling|admissionregistration\.k8s\.io)$/;

function pointer(path: FieldPath): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/** Makes the patch fail, rather than hit another item, if a list has changed since it was read. */
function guards(object: KubeObject, path: FieldPath): Operation[] {
  return path.flatMap((step, depth) => {
    const at = path.slice(0, depth + 1);
    const item = typeof step === 'number' ? valueAt(object, at) : undefined;
    const fields = isRecord(item) ? NAMING.filter((field) => item[field]) : [];
    return fields.map((field): Operation => ({
      op: 'test',
      path: pointer([...at, field]),
      value: valueAt(item, [field]),
    }));
  });
}

function operation(before: KubeObject, after: KubeObject, edit: Edit): Operation {
  if (edit.op === 'remove') return { op: 'remove', path: pointer(edit.path) };
  const missing = edit.path.findIndex((_, depth) => valueAt(before, edit.path.slice(0, depth + 1)) === undefined);
  if (missing >= 0) {
    const path = edit.path.slice(0, missing + 1);
    return { op: 'add', path: pointer(path), value: valueAt(after, path) };
  }
  return edit.op === 'set'
    ? { op: 'replace', path: pointer(edit.path), value: edit.value }
    : { op: 'add', path: pointer([...edit.path, '-']), value: edit.value };
}

function jsonPatch(object: KubeObject, edits: readonly Edit[]): Operation[] {
  const operations: Operation[] = [];
  const tested = new Set<string>();
  let before = object;
  for (const edit of edits) {
    const after = applyEdits(before, [edit]);
    const tests = guards(before, edit.path).filter(({ path }) => !tested.has(path) && tested.add(path));
    operations.push(...tests, operation(before, after, edit));
    before = after;
  }
  return operations;
}

/**
 * A merge patch is easier to read, but it replaces a whole list, and Stowage does not keep every field of a list's
 * items.
 */
function patchOf(object: KubeObject, edits: readonly Edit[]): ['json' | 'merge', unknown] {
  if (edits.some(({ op, path }) => op === 'append' || path.some((step) => typeof step === 'number'))) {
    return ['json', jsonPatch(object, edits)];
  }
  return [
    'merge',
    applyEdits(
      {},
      edits.map((edit) => (edit.op === 'remove' ? { ...edit, op: 'set', value: null } : edit)),
    ),
  ];
}

/** The command that makes the edits in a cluster. `flags` are kubectl's own, such as the context. */
export function kubectlPatch(object: KubeObject, edits: readonly Edit[], flags: readonly string[] = []): string {
  const { name, namespace } = object.metadata;
  const group = groupOf(object);
  const kind = object.kind.toLowerCase() + (BUILT_IN.test(group) ? '' : `.${group}`);
  const [type, patch] = patchOf(object, edits);
  // By itself, a name that starts with a dash would be taken for a flag.
  const target = name.startsWith('-') ? [`${kind}/${name}`] : [kind, name];
  const words = [
    ...target,
    ...(namespace ? ['-n', namespace] : []),
    ...flags,
    `--type=${type}`,
    '-p',
    JSON.stringify(patch),
  ];
  return `kubectl patch ${words.map((word) => shellWord(safe(word))).join(' ')}`;
}

/** The commands that have a controller sync an object, and leave the object as it was. */
export function kubectlResync(object: KubeObject, flags: readonly string[]): string[] {
  const path = ['metadata', 'annotations', 'stowage.dev/resync'];
  const edits: Edit[] = [
    { op: 'set', path, value: 'true' },
    { op: 'remove', path },
  ];
  return edits.map((edit) => kubectlPatch(object, [edit], flags));
}
