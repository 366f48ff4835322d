import { join, resolve } from 'node:path';

/** The folder of recorded answers and real samples. Tests that need it are skipped without it. */
export const SHARED = process.env.STOWAGE_SHARED ? resolve(process.env.STOWAGE_SHARED) : undefined;

export const shared = (...parts: string[]) => join(SHARED ?? '', ...parts);
