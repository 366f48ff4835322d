import type { RuleContext, Sighting } from './rule.ts';

export function machineQuorumSightings(_context: RuleContext): Sighting[] {
  return [];
}
