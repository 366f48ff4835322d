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
process.on('exit', () => writeSync(3, String(process.resourceUsage().maxRSS)));`;

/** The median of some runs of a whole Node process. */
export function measure(args: string[], runs = 1, { peak = false } = {}): Measured {
  const all = Array.from({ length: runs }, () => {
    const start = performance.now();
    const { status, stderr, output } = spawnSync(
      process.execPath,
      [...(peak ? ['--import', REPORT_PEAK] : []), ...args],
      {
        encoding: 'utf8',
        maxBuffer: 2 ** 29,
        stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
      },
    );
    const seconds = (performance.now() - start) / 1000;
    if (status !== 0 && status !== 1) throw new Error(`${args.join(' ')} failed: ${stderr}`);
    return { seconds, gibibytes: Number(output[3]) / 2 ** 20, stdout: output[1]! };
  });
  return all.sort((a, b) => a.seconds - b.seconds)[runs >> 1]!;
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
