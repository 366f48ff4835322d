import type { Kind } from '../../model/schema/kind.ts';

export const UPGRADE_KINDS: Kind[] = [];
