import { InputIndex } from '../fix/input-index.ts';
import { groupBy } from '../model/collections.ts';
import {
  type Document,
  controllerOf,
  Documents,
  groupOf,
  type Input,
  isExported,
  refKey,
  refOf,
  type Source,
} from '../model/document.ts';
import { identityOf } from '../model/overlay.ts';
import { applyEdits, type Edit, type Patch, valueAt } from '../model/patch.ts';
import { listOf } from '../model/words.ts';
import { remarksOn } from '../placement/policy.ts';
import type { PlatformOptions } from '../platforms/platform.ts';
import { withShape } from '../platforms/shape.ts';
import { soundPlacements } from '../prepare/policy.ts';

type OriginalObject = Record<string, unknown>;

interface Edited {
  value: OriginalObject;
  edits: Edit[];
}

/** An input read with `keepOriginals`. */
export interface RenderInput extends Input {
  originals?: readonly { value: OriginalObject; source: Source; document?: Document }[];
}

export interface Rendered {
  /** The originals, whole and in order, with each Placement applied. */
  objects: OriginalObject[];
  /** The edits that make each of `objects` from its original, by the original's source and in the same order. */
  edits: Map<Source, Edit[]>;
  /** Changes to objects that have no original, such as those of a live cluster. One for each object. */
  elsewhere: Patch[];
  /** Warnings about what the Placements could not apply. */
  notices: string[];
}

/** The fields that an object in a later path inherits from the one that it replaces. */
const INHERITED = [['status'], ['spec', 'replicas']];

function inherited(earlier: OriginalObject, later: OriginalObject): Edit[] {
  return INHERITED.flatMap((path): Edit[] => {
    const value = valueAt(earlier, path);
    return value === undefined || valueAt(later, path) !== undefined ? [] : [{ op: 'set', path, value }];
  });
}

/**
 * Returns the originals that no later path replaces, each with the edits by which it inherits. A duplicate within one
 * file, such as a Helm hook, is kept.
 */
function effectiveOriginals({ documents, originals = [] }: RenderInput): Map<Source, Edited> {
  const winners = new Map(documents.flatMap((each) => (each.previous ? [[identityOf(each.object), each.source]] : [])));
  const kept = new Map<Source, Edited>(originals.map(({ source, value }) => [source, { value, edits: [] }]));
  for (const { source, value, document } of originals.toReversed()) {
    const winner = document && winners.get(identityOf(document.object));
    const later = winner && winner.file !== source.file && kept.get(winner);
    if (!later) continue;
    kept.delete(source);
    later.edits.push(...inherited(value, applyEdits(later.value, later.edits)));
  }
  return kept;
}

/**
 * Whether something in the cluster may manage the object. A manifest's labels do not tell: Helm's own output has them.
 * A Node's owner leaves its taints alone, and a platform's own settings are there to be edited.
 */
function mayBeManaged({ object }: Document, original: OriginalObject | undefined): boolean {
  if (object.kind === 'Node' || groupOf(object).endsWith('operator.openshift.io')) return false;
  if (object.metadata.ownerReferences?.length) return true;
  return isExported(object) && (!original || valueAt(original, ['metadata', 'uid']) !== undefined);
}

function revertWarnings(input: Input, options: PlatformOptions, changed: readonly Document[]): string[] {
  let index: InputIndex | undefined;

  return changed.flatMap((document) => {
    const { object } = document;
    const [name, owner] = [refKey(refOf(object)), controllerOf(object) ?? object.metadata.ownerReferences?.[0]];
    const manager = owner
      ? `the operator of ${owner.kind} ${owner.name}`
      : (index ??= new InputIndex(input, options, () => 'cluster', [])).managerOf(document);
    return manager ? [`${name} is managed by ${manager}, which would revert this edit; change it at its source`] : [];
  });
}

/** The input with each Placement applied. Placements stay in it, and rendering the result changes nothing. */
export function render(input: RenderInput, options: PlatformOptions = {}): Rendered {
  const documents = new Documents(withShape(input.documents, options).documents);
  const results = soundPlacements(documents);
  const kept = effectiveOriginals(input);
  const managed: Document[] = [];
  const elsewhere: Patch[] = [];
  const described: string[] = [];
  for (const [document, patches] of groupBy(
    results.flatMap((result) => result.patches),
    (patch) => patch.document,
  )) {
    const [original, edits] = [kept.get(document.source), patches.flatMap((patch) => patch.edits)];
    if (document.generated) described.push(refKey(refOf(document.object)));
    else if (original) original.edits.push(...edits);
    else elsewhere.push({ document, edits });
    if (!document.generated && edits.length > 0 && mayBeManaged(document, original?.value)) managed.push(document);
  }
  const nodeless = documents.of('Node').every(({ generated }) => generated);
  const notices = results.flatMap(({ name, placement, ...result }) => {
    const warnings = remarksOn(result);
    const untainted = `its nodes are not in the input, so none is tainted, and DaemonSets that are not in it get no toleration`;
    const all = placement.object.spec.exclusive && nodeless ? [...warnings, untainted] : warnings;
    return all.map((warning) => `Placement ${name}: ${warning}`);
  });
  if (described.length > 0)
    notices.push(`${listOf(described)} must change too, but a described cluster has no manifests to print`);
  if (results.length === 0) notices.push('the input has no Placement, so nothing is changed');
  return {
    objects: [...kept.values()].map(({ value, edits }) => applyEdits(value, edits)),
    edits: new Map([...kept].map(([source, { edits }]) => [source, edits])),
    elsewhere,
    notices: [...notices, ...revertWarnings(input, options, managed)],
  };
}
