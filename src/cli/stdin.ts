import { fstatSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';

/**
 * Whether something seems to be piped or redirected in. It never waits. It takes nothing from a shell's pipe or file,
 * which may feed a `while read` loop around this command.
 */
export async function hasPipedInput(): Promise<boolean> {
  const stats = fstatSync(0);
  if (!stats.isSocket()) return stats.isFIFO() || (stats.isFile() && stats.size > 0);
  // A program that spawns this one gives it a socket, whether or not it has anything to send.
  const { stdin } = process;
  stdin.on('error', () => {}).read(0);
  // The event loop polls for input between these two.
  await nextTurn();
  await nextTurn();
  const waiting = stdin.readableLength > 0;
  stdin.destroy();
  return waiting;
}
