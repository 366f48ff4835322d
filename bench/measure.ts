import { spawnSync } from 'node:child_process';

export interface Measured {
  seconds: number;
  /** Peak resident memory. */
  gibibytes: number;
  stdout: string;
}

export interface Figure {
  name: string;
  value: string;
  /** Both are absent for a figure that is only watched. */
  goal?: string;
  met?: boolean;
}

const REPORT_PEAK = `data:text/javascript,import { writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
if (isMainThread) process.on('exit', () => writeSync(3, String(process.resourceUsage().maxRSS)));`;

const median = (all: Measured[]) => all.sort((a, b) => a.seconds - b.seconds)[all.length >> 1]!;

/** The median of some runs of a whole Node process. */
export function measure(args: string[], runs = 1, { peak = false, discard = false } = {}): Measured {
  const all = Array.from({ length: runs }, () => {
    const start = performance.now();
    const { status, stderr, output } = spawnSync(
      process.execPath,
      [...(peak ? ['--import', REPORT_PEAK] : []), ...args],
      {
        encoding: 'utf8',
        // Node reads these certificates at every start, which would flatter each ratio to `node -e 0`.
        env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
        maxBuffer: 2 ** 29,
        stdio: ['ignore', discard ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      },
    );
    const seconds = (performance.now() - start) / 1000;
    if (status !== 0 && status !== 1) throw new Error(`${args.join(' ')} failed: ${stderr}`);
    return { seconds, gibibytes: Number(output[3]) / 2 ** 20, stdout: output[1]! };
  });
  return median(all);
}

/** The median of each, from runs taken in turn, so that a slow spell of the machine weighs on all alike. */
export function inTurn(works: (() => Measured)[], runs: number): Measured[] {
  const rounds = Array.from({ length: runs }, () => works.map((work) => work()));
  return works.map((_, at) => median(rounds.map((round) => round[at]!)));
}

export const stowage = (args: string[], runs = 1, options = {}) => measure(['dist/cli.js', ...args], runs, options);

export const seconds = ({ seconds: value }: { seconds: number }) => `${value.toFixed(value < 10 ? 2 : 1)} s`;

export function ratioOf(name: string, part: { seconds: number }, whole: { seconds: number }): Figure {
  return { name, value: `${(part.seconds / whole.seconds).toFixed(1)}x (${seconds(part)} / ${seconds(whole)})` };
}

export function atMost(name: string, part: { seconds: number }, whole: { seconds: number }, most: number): Figure {
  return { ...ratioOf(name, part, whole), goal: `at most ${most}x`, met: part.seconds <= most * whole.seconds };
}

export function within(name: string, { gibibytes }: Measured, most: number): Figure {
  return { name, value: `${gibibytes.toFixed(2)} GiB`, goal: `at most ${most} GiB`, met: gibibytes <= most };
}
