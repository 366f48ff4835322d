import type { Plan } from '../engine/plan.ts';
import type { TextStyle } from './terminal.ts';

export function arbiterLines(_plan: Plan, _style: TextStyle): string[] {
  return [];
}
