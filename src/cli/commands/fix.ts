import type { Command } from 'commander';

export function defineFix(_program: Command): void {}
