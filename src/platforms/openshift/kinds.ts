import type { Kind } from '../../model/schema/kind.ts';

export const OPENSHIFT_KINDS: Kind[] = [];
