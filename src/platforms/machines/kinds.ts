import type { Kind } from '../../model/schema/kind.ts';

export const MACHINE_KINDS: Kind[] = [];
