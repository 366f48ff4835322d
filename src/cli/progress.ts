import { writeSync } from 'node:fs';

/** Work shorter than this shows nothing. */
const QUIET_MS = 1000;
const EVERY_MS = 100;
const ERASE_LINE = '\r\u001b[K';

let next = QUIET_MS;
let shown = false;

/** Writes synchronously, as the engine does not yield. Ctrl-C keeps its default action, so it ends the process at once. */
export function showProgress(doing: string, done: number, total: number): void {
  if (!process.stderr.isTTY || performance.now() < next) return;
  next = performance.now() + EVERY_MS;
  shown = true;
  writeSync(process.stderr.fd, `${ERASE_LINE}${doing}${total > 1 ? ` ${Math.floor((100 * done) / total)}%` : ''}`);
}

export function clearProgress(): void {
  if (shown) writeSync(process.stderr.fd, ERASE_LINE);
  shown = false;
}
