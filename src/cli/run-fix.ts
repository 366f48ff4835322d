import { realpathSync } from 'node:fs';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { unifiedDiff } from '../edit/diff.ts';
import { Manifests, type Rewrite, writeRewrites } from '../edit/fix-files.ts';
import { type Change, type Fix, fix, type Fixes } from '../fix/fix.ts';

import { InputError } from '../model/errors.ts';
import { listOf } from '../model/words.ts';
import type { PlannedFile } from '../report/data/fix-plan.ts';
import { fixPlan } from '../report/data/fix-plan.ts';
import { fixText } from '../report/text/fix.ts';
import { type InputFlags, kubectlFlagsOf, type OutputFlags, type SearchFlags } from './flags.ts';
import { emit, engineOptions, notify, readInput, readWaivers } from './io.ts';
import { showProgress } from './progress.ts';
import { newFindings } from '../check/baseline.ts';
import { check, type CheckOptions } from '../check/check.ts';
import { checkShapes } from '../check/matrix.ts';
import { renderableAt } from '../input/files/rendered.ts';
import { groupBy } from '../model/collections.ts';
import { postRenderPatch, type Refuter, SourceFixer } from './fix-sources.ts';

export interface FixFlags extends InputFlags, OutputFlags, SearchFlags {
  write?: boolean;
  waivers?: string;
  checks?: number;
}

/** The folder that the diff's paths start from. `git apply` refuses `..`, so it must contain every edited file. */
function rootOf(paths: readonly string[], rewrites: readonly Rewrite[]): string {
  const files = rewrites.flatMap(({ path }) => path ?? []);
  const holdsAll = (folder: string): boolean =>
    files
      .map((file) => relative(folder, file))
      .every((way) => way !== '' && way.split(sep)[0] !== '..' && !isAbsolute(way));
  if (holdsAll(process.cwd())) return process.cwd();
  let root = realpathSync(paths.findLast((path) => rewrites.some(({ file }) => file.startsWith(path))) ?? files[0]!);
  while (!holdsAll(root) && root !== dirname(root)) root = dirname(root);
  return root;
}

function plannedFile({ path: real, encoding, before, after }: Rewrite, root: string, written: boolean): PlannedFile {
  const path = real ? relative(root, real).split(sep).join('/') : 'stdin';
  if (encoding !== 'utf-8') return { path, diff: null, written };
  const { diff, withheld: lines } = unifiedDiff(path, before, after);
  if (lines.length === 0) return { path, diff, written };
  const where = `${path} at ${lines.length === 1 ? 'line' : 'lines'} ${listOf(lines.map(String))}`;
  const how = real ? '--write makes every edit' : 'save the input to a file, and --write makes every edit';
  const withheld = `The diff of ${where} is withheld, as it would show text that may hold a secret${written ? '' : `; ${how}`}.`;
  return { path, diff, withheld, written };
}

/** Notes in each fix of a rendered object how it was made at the source, or else the patch that makes it afterwards. */
async function fixSources(
  { fixes, after }: Fixes,
  paths: readonly string[],
  flags: FixFlags,
  options: CheckOptions,
): Promise<Rewrite[]> {
  const sourceOf = ({ changes }: Fix): string | undefined =>
    changes.map(({ document }) => document.renderedFrom).find(Boolean);
  const rewrites: Rewrite[] = [];
  for (const [from, own] of groupBy(fixes.filter(sourceOf), sourceOf)) {
    if (paths.includes('-'))
      throw new InputError(
        'fix reads the input again to prove an edit of a chart or kustomization, so save standard input to a file',
      );
    const fixer = new SourceFixer(from!, flags);
    const refute: Refuter = async (variant, made) => {
      const input = await readInput(
        paths.map((path) => (renderableAt(path)?.file === from ? variant.path : path)),
        variant.flags,
      );
      const { findings } = flags.topology ? checkShapes(input, options, flags.topology) : check(input, options);
      const known = [...after.findings, ...fixes.filter((each) => !made.includes(each)).flatMap(({ mends }) => mends)];
      return newFindings(findings, { findings: known }).filter(({ severity }) => severity !== 'note');
    };
    const made: Fix[] = [];
    for (const each of own) {
      const step = each.changes.every(({ document }) => document.renderedFrom === from)
        ? await fixer.make(each, made, refute)
        : undefined;
      if (step) made.push(Object.assign(each, { steps: [...each.steps, step] }));
      else each.postRenderPatch = postRenderPatch(each);
    }
    rewrites.push(...fixer.rewrites());
  }
  return rewrites;
}

async function writeAll(rewrites: readonly Rewrite[], changes: readonly Change[]): Promise<void> {
  if (rewrites.some(({ path }) => !path))
    throw new InputError('--write cannot edit standard input; leave it out to get a diff');
  await writeRewrites(rewrites);
  if (changes.some(({ destination }) => destination === 'cluster'))
    notify(['--write leaves dumps and clusters alone: run the kubectl commands to change those objects']);
}

export async function runFix(paths: string[], flags: FixFlags): Promise<void> {
  const piped = paths.includes('-');
  const waivers = await readWaivers(flags);
  const input = await readInput(paths, flags, { keepOriginals: piped });
  const manifests = new Manifests(input.texts?.get('<stdin>'));
  const { destinationOf, refusal } = manifests;
  const { checks, write = false } = flags;
  const options = {
    ...engineOptions({ ...flags, topology: [] }),
    compared: (flags.topology?.length ?? 0) > 1,
    waivers,
  };
  const result = fix(input, {
    ...options,
    topologies: flags.topology,
    checks,
    destinationOf,
    refusal,
    onProgress: showProgress,
  });
  notify(result.after.notices);

  const changes = result.fixes.flatMap((each) => each.changes);
  const rewrites = [
    ...manifests.rewrites(
      changes.filter(({ destination, document }) => destination === 'file' && !document.renderedFrom),
    ),
    ...(await fixSources(result, paths, flags, options)),
  ];
  if (write) await writeAll(rewrites, changes);
  const root = rootOf(paths, rewrites);
  if (!write && root !== process.cwd()) notify([`the diff applies in ${root}`]);
  const files = rewrites.map((rewrite) => plannedFile(rewrite, root, write));
  if (!write && !process.stdout.isTTY) notify(files.flatMap(({ withheld }) => withheld ?? []));
  const plan = fixPlan(result, files, kubectlFlagsOf(flags));
  await emit(plan, flags, (style) => fixText(plan, style, process.stdout.isTTY));
  process.exitCode = plan.summary.errors > 0 || plan.fixes.some((each) => each.postRenderPatch) ? 1 : 0;
}
