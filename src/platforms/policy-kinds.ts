import type { Kind } from '../model/schema/kind.ts';
import { PLACEMENT_KIND } from '../placement/placement.ts';

export const POLICY_KINDS: Kind[] = [PLACEMENT_KIND];
