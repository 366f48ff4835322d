import { destination, pino, stdTimeFunctions } from 'pino';
import type { Logger } from 'pino';

export type { Logger };

/** JSON lines on standard error. Messages are fixed strings, and all that varies is in fields. */
export function createLogger(level: string): Logger {
  return pino(
    { level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    destination({ dest: 2, sync: true }),
  );
}
