import { load } from '../input/load.ts';
import type { Loaded, LoadOptions } from '../input/load.ts';
import { InputError } from '../model/errors.ts';
import { safe } from '../model/words.ts';
import type { Options } from '../prepare/prepare.ts';
import { toJson, toYaml } from '../report/data/data.ts';
import { textStyle } from '../report/text/terminal.ts';
import type { TextStyle } from '../report/text/terminal.ts';
import type { InputFlags, OutputFlags } from './flags.ts';
import { clearProgress, showProgress } from './progress.ts';

export function notify(notices: readonly string[]): void {
  clearProgress();
  for (const notice of notices) process.stderr.write(`stowage: ${safe(notice)}\n`);
}

/**
 * Reads the paths. They are applied over the live cluster with --live, and with no other input that cluster is read.
 */
export async function readInput(
  paths: readonly string[],
  flags: InputFlags,
  more: Pick<LoadOptions, 'keepOriginals'> = {},
): Promise<Loaded> {
  const live = flags.live || (paths.length === 0 && !flags.topology);
  const beneath = live ? await (await import('../input/live/read.ts')).readCluster(flags) : undefined;
  const input = await load(paths, {
    namespace: flags.namespace,
    beneath,
    refuseEmpty: !flags.topology && !live,
    onProgress: showProgress,
    ...more,
  });
  notify(input.notices);
  return input;
}

export function engineOptions(flags: InputFlags & { strict?: boolean }): Options {
  const { topology = [], platform, openshiftVersion, seed, strict } = flags;
  if (topology.length > 1) throw new InputError('only check takes more than one --topology');
  return { topology: topology[0], platform, openshiftVersion, seed, strict };
}

export function styleOf({ verbose }: Pick<OutputFlags, 'verbose'>): TextStyle {
  const { isTTY, columns } = process.stdout;
  const color = isTTY && !process.env['NO_COLOR'] && process.env['TERM'] !== 'dumb';
  // Piped output is not wrapped, so that each message stays on one line for grep.
  return textStyle({ color, width: isTTY && columns > 40 ? Math.min(columns, 140) : Infinity, verbose });
}

export function write(text: string): void {
  clearProgress();
  process.stdout.write(text);
}

/** Writes a result as JSON, YAML or text. */
export async function emit(
  document: unknown,
  flags: OutputFlags,
  asText: (style: TextStyle) => string | Promise<string>,
): Promise<void> {
  write(
    flags.output === 'json'
      ? toJson(document)
      : flags.output === 'yaml'
        ? toYaml(document)
        : await asText(styleOf(flags)),
  );
}
