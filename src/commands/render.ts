import { groupBy } from '../model/collections.ts';
import { type Document, Documents, type Input, refKey, refOf, type Source } from '../model/document.ts';
import { identityOf } from '../model/overlay.ts';
import { applyEdits, type Edit, type Patch, valueAt } from '../model/patch.ts';
import { listOf } from '../model/words.ts';
import { remarksOn } from '../placement/policy.ts';
import type { PlatformOptions } from '../platforms/platform.ts';
import { withShape } from '../platforms/shape.ts';
import { soundPlacements } from '../prepare/policy.ts';

type OriginalObject = Record<string, unknown>;

/** An input read with `keepOriginals`. */
export interface RenderInput extends Input {
  originals?: readonly { value: OriginalObject; source: Source; document?: Document }[];
}

export interface Rendered {
  /** The originals, whole and in order, with each Placement applied. */
  objects: OriginalObject[];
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

/** Returns the originals that no later path replaces. A duplicate within one file, such as a Helm hook, is kept. */
function effectiveOriginals({ documents, originals = [] }: RenderInput): Map<Source, OriginalObject> {
  const winners = new Map(documents.flatMap((each) => (each.previous ? [[identityOf(each.object), each.source]] : [])));
  const values = new Map(originals.map(({ source, value }) => [source, value]));
  for (const { source, value, document } of originals.toReversed()) {
    const winner = document && winners.get(identityOf(document.object));
    const later = winner && winner.file !== source.file && values.get(winner);
    if (!winner || !later) continue;
    values.delete(source);
    values.set(winner, applyEdits(later, inherited(value, later)));
  }
  return values;
}

/** The input with each Placement applied. Placements stay in it, and rendering the result changes nothing. */
export function render(input: RenderInput, options: PlatformOptions = {}): Rendered {
  const documents = new Documents(withShape(input.documents, options).documents);
  const results = soundPlacements(documents);
  const values = effectiveOriginals(input);
  const elsewhere: Patch[] = [];
  const described: string[] = [];
  for (const [document, patches] of groupBy(
    results.flatMap((result) => result.patches),
    (patch) => patch.document,
  )) {
    const [value, edits] = [values.get(document.source), patches.flatMap((patch) => patch.edits)];
    if (document.generated) described.push(refKey(refOf(document.object)));
    else if (value) values.set(document.source, applyEdits(value, edits));
    else elsewhere.push({ document, edits });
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
  return { objects: [...values.values()], elsewhere, notices };
}
