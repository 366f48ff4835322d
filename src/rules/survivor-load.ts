import type { RuleContext, Sighting } from './rule.ts';

export function survivorLoadSightings(_context: RuleContext): Sighting[] {
  return [];
}
