import { structuredPatch } from 'diff';
import { safe } from '../model/words.ts';

/** Matches lines that may hold a secret. If one is among the three lines of context, the diff shows only one line. */
const PRIVATE = /\bvalue"?: |pass|secret|token|credential|:\/\/|\bargs\b|\bcommand\b|- "?--/i;

/** As git writes a name: quoted, with octal escapes, if it holds anything but plain characters. */
function quoted(name: string): string {
  if (!/[^ -~]|["\\]/.test(name)) return name.includes(' ') ? `${name}\t` : name;
  const bytes = Buffer.from(name).toString('latin1');
  return `"${bytes.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}

function hunkLines(before: string, after: string, context: number): string[] {
  return structuredPatch('', '', before, after, undefined, undefined, { context }).hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
}

/** A unified diff of one file. It has no `diff --git` line, so `git apply` takes the path from where it is run. */
export function unifiedDiff(path: string, before: string, after: string): string {
  const withContext = hunkLines(before, after, 3);
  const mayLeak = withContext.some(
    (line) => line.startsWith(' ') && (PRIVATE.test(line) || shownLine(line) !== line.trimEnd()),
  );
  const lines = mayLeak ? hunkLines(before, after, 1) : withContext;
  return [`--- ${quoted(`a/${path}`)}`, `+++ ${quoted(`b/${path}`)}`, ...lines, ''].join('\n');
}

/** A line of a diff with its control characters escaped, for a terminal. */
export function shownLine(line: string): string {
  return line.trimEnd().split('\t').map(safe).join('\t');
}
