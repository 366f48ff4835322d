import { render } from '../commands/render.ts';
import { isJson, OriginalTexts } from '../edit/original-text.ts';
import { load } from '../input/load.ts';
import type { Original } from '../input/load.ts';
import { groupOf, refKey, refOf } from '../model/document.ts';
import { applyEdits } from '../model/patch.ts';
import type { Edit, Patch } from '../model/patch.ts';
import { listOf } from '../model/words.ts';
import { KINDS } from '../platforms/kinds.ts';
import { manifestsJson, manifestsYaml } from '../report/data/render-yaml.ts';
import type { InputFlags } from './flags.ts';
import { engineOptions, loadOptions, notify, write } from './io.ts';
import { configMapEdits, isMonitoringConfig, type YamlEditor } from '../commands/render-openshift.ts';

export interface RenderFlags extends InputFlags {
  using?: string[];
  output: string;
}

/** Only some fields of a cluster's objects are kept, so each object that changes is fetched again in full. */
async function patchedLive(patches: readonly Patch[], flags: InputFlags, editYaml: YamlEditor): Promise<unknown[]> {
  if (patches.length === 0) return [];
  const [{ Client }, { pathOf }] = await Promise.all([
    import('../input/live/client.ts'),
    import('../input/live/resources.ts'),
  ]);
  const client = new Client(flags);
  const objects: unknown[] = [];
  for (const { document, edits } of patches) {
    const { apiVersion, kind, metadata } = document.object;
    const { plural } = KINDS.find((each) => each.kind === kind && each.group === groupOf(document.object))!;
    const isWrapped = isMonitoringConfig(document);
    const whole = await client.get(
      pathOf(isWrapped ? { apiVersion: 'v1', plural: 'configmaps' } : { apiVersion, plural }, metadata),
    );
    const own = isWrapped ? configMapEdits(whole, edits, editYaml) : edits;
    // A workload's resourceVersion changes with its status, so it is dropped. A Node keeps its own, so that a taint
    // added meanwhile causes a conflict and is not lost.
    const dropped = [
      ['status'],
      ['metadata', 'managedFields'],
      ...(kind === 'Node' ? [] : [['metadata', 'resourceVersion']]),
    ];
    objects.push(applyEdits(whole, [...own, ...dropped.map((path): Edit => ({ op: 'remove', path }))]));
  }
  return objects;
}

/** An object keeps its own text. Where that cannot be, it is written anew from its values, and `notices` says so. */
function documentOf(texts: OriginalTexts, original: Original, edits: readonly Edit[], notices: string[]): string {
  const kept = texts.document(original, edits);
  if (kept !== undefined) return kept;
  if (original.excerpt && !isJson(original.excerpt)) {
    const { file, line } = original.source;
    notices.push(`${file}:${line}: this object is printed without its comments and layout, and with aliases expanded`);
  }
  return manifestsYaml([applyEdits(texts.value(original), edits)]);
}

export async function runRender(paths: string[], flags: RenderFlags): Promise<void> {
  const { namespace, using, skipInvalid } = flags;
  const live =
    flags.live || paths.length === 0 ? await (await import('../input/live/read.ts')).readCluster(flags) : undefined;
  const beneath = using ? await load(using, { namespace, skipInvalid, beneath: live }) : live;
  const input = await load(paths, { ...loadOptions(flags), beneath, keepOriginals: true });
  const { edits, created, elsewhere, notices } = render(input, engineOptions(flags));

  const liveSources = new Set(live?.documents.map(({ source }) => source));
  const isLive = ({ document }: Patch): boolean => liveSources.has(document.source);
  const unprinted = elsewhere.filter((patch) => !isLive(patch)).map(({ document }) => refKey(refOf(document.object)));
  if (unprinted.length > 0) notices.push(`${listOf(unprinted)} must change too, but what --using reads is not printed`);
  const fetched = [...created, ...(await patchedLive(elsewhere.filter(isLive), flags, input.editYaml!))];
  const texts = new OriginalTexts(input.texts);
  const originals = new Map(input.originals?.map((each) => [each.source, each]));
  const printed = [...edits.keys()].map((source) => originals.get(source)!);
  const output =
    flags.output === 'json'
      ? manifestsJson([...printed.map((each) => applyEdits(texts.value(each), edits.get(each.source)!)), ...fetched])
      : printed.map((each) => documentOf(texts, each, edits.get(each.source)!, notices)).join('') +
        manifestsYaml(fetched);
  notify([...input.notices, ...(live?.gaps ?? []), ...notices]);
  write(output);
}
