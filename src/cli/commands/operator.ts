import type { Command } from 'commander';

export function defineOperator(_program: Command): void {}
