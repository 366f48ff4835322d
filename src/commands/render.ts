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
import { type PlacementResult, remarksOn } from '../placement/policy.ts';
import type { PlatformOptions } from '../platforms/platform.ts';
import { withShape } from '../platforms/shape.ts';
import { soundPlacements, withImpliedMonitoring } from '../prepare/policy.ts';
import {
  applyRank,
  configMapEdits,
  isMonitoringConfig,
  machineSetPatches,
  SERVER_FIELDS,
  type YamlEditor,
} from './render-openshift.ts';

type OriginalObject = Record<string, unknown>;

interface Edited {
  value: OriginalObject;
  edits: Edit[];
}

/** An input read with `keepOriginals`. */
export interface RenderInput extends Input {
  originals?: readonly { value: OriginalObject; source: Source; document?: Document; gathered?: boolean }[];
  editYaml?: YamlEditor;
}

export interface Rendered {
  /** The originals, whole and in order, with each Placement applied. Of a must-gather, only those that change. */
  objects: OriginalObject[];
  /** The edits that make each of `objects` from its original, by the original's source and in the same order. */
  edits: Map<Source, Edit[]>;
  /** The objects that the input lacks and the Placements need. They are the last of `objects`. */
  created: OriginalObject[];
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
function mayBeManaged({ object, generated }: Document, original: OriginalObject | undefined): boolean {
  if (generated) return false;
  if (
    ['Node', 'MachineSet', 'MonitoringConfig'].includes(object.kind) ||
    groupOf(object).endsWith('operator.openshift.io')
  )
    return false;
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

interface Sorted {
  managed: Document[];
  elsewhere: Patch[];
  created: OriginalObject[];
  /** What must change, but has no manifest. */
  described: string[];
}

/** Adds each patch to its original in `kept`, and sorts those that have none. */
function distribute(patches: readonly Patch[], kept: Map<Source, Edited>, { editYaml }: RenderInput): Sorted {
  const sorted: Sorted = { managed: [], elsewhere: [], created: [], described: [] };
  const inMachineSet = patches.some(({ document }) => document.object.kind === 'MachineSet');
  for (const [document, own] of groupBy(
    patches.filter(({ edits }) => edits.length > 0),
    (patch) => patch.document,
  )) {
    const { object, source, generated } = document;
    const edits = own.flatMap((patch) => patch.edits);
    const original = generated ? undefined : kept.get(source);
    const isWrapped = isMonitoringConfig(document) && editYaml;
    if (original) original.edits.push(...(isWrapped ? configMapEdits(original.value, edits, editYaml) : edits));
    else if (!generated) sorted.elsewhere.push({ document, edits });
    else if (isWrapped) sorted.created.push(newConfigMap(document, edits, editYaml));
    else if (object.kind !== 'Node' || !inMachineSet) sorted.described.push(refKey(refOf(object)));
    if (mayBeManaged(document, original?.value)) sorted.managed.push(document);
  }
  return sorted;
}

function newConfigMap(
  { object: { metadata } }: Document,
  edits: readonly Edit[],
  editYaml: YamlEditor,
): OriginalObject {
  return applyEdits({ apiVersion: 'v1', kind: 'ConfigMap', metadata }, configMapEdits({}, edits, editYaml));
}

/** Of a must-gather, only what changes is printed, in the order to apply it. */
function toPrint(kept: Map<Source, Edited>, { originals = [] }: RenderInput): [Source, Edited][] {
  const gathered = new Set(originals.flatMap((each) => (each.gathered ? each.source : [])));
  if (gathered.size === 0) return [...kept];
  return [...kept]
    .filter(([source, { value, edits }]) => (gathered.has(source) ? edits.length > 0 : value['kind'] !== 'Placement'))
    .map(([source, { value, edits }]): [Source, Edited] => [
      source,
      {
        value,
        edits: [...edits, ...SERVER_FIELDS.filter(({ path }) => valueAt(applyEdits(value, edits), path) !== undefined)],
      },
    ])
    .sort(([, a], [, b]) => applyRank(a.value) - applyRank(b.value));
}

function placementNotices(results: readonly PlacementResult[], documents: Documents): string[] {
  const nodeless = documents.of('Node').every(({ generated }) => generated);
  const untainted = `its nodes are not in the input, so none is tainted, and DaemonSets that are not in it get no toleration`;
  return results.flatMap(({ name, placement, ...result }) => {
    const warnings = remarksOn(result);
    const all = placement.object.spec.exclusive && nodeless ? [...warnings, untainted] : warnings;
    return all.map((warning) => `Placement ${name}: ${warning}`);
  });
}

/** The input with each Placement applied. Placements stay in it, and rendering the result changes nothing. */
export function render(input: RenderInput, options: PlatformOptions = {}): Rendered {
  const documents = withImpliedMonitoring(new Documents(withShape(input.documents, options).documents));
  const results = soundPlacements(documents);
  const kept = effectiveOriginals(input);
  const patches = [...machineSetPatches(documents), ...results.flatMap((result) => result.patches)];
  const { managed, elsewhere, created, described } = distribute(patches, kept, input);
  const notices = placementNotices(results, documents);
  if (described.length > 0)
    notices.push(`${listOf(described)} must change too, but a described cluster has no manifests to print`);
  if (created.length > 0)
    notices.push(
      'the input has no ConfigMap for monitoring, so a new one is printed; if the cluster has one, give it as a path, or its other settings are lost',
    );
  if (results.length === 0) notices.push('the input has no Placement, so nothing is changed');
  const printed = toPrint(kept, input);
  return {
    objects: [...printed.map(([, { value, edits }]) => applyEdits(value, edits)), ...created],
    edits: new Map(printed.map(([source, { edits }]) => [source, edits])),
    created,
    elsewhere,
    notices: [...notices, ...revertWarnings(input, options, managed)],
  };
}
