import { structuredPatch } from 'diff';
import { safe } from '../model/words.ts';

/** Lines that may hold a secret. A diff needs one line of context, but shows no more if that would take in one. */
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
  const roomy = hunkLines(before, after, 3);
  const tells = roomy.some(
    (line) => line.startsWith(' ') && (PRIVATE.test(line) || shownLine(line) !== line.trimEnd()),
  );
  const lines = tells ? hunkLines(before, after, 1) : roomy;
  return [`--- ${quoted(`a/${path}`)}`, `+++ ${quoted(`b/${path}`)}`, ...lines, ''].join('\n');
}

/** A line of a diff as a terminal may be given it. */
export function shownLine(line: string): string {
  return line.trimEnd().split('\t').map(safe).join('\t');
}
