import type { Kind } from '../model/schema/kind.ts';

export const POLICY_KINDS: Kind[] = [];
