import type { Command } from 'commander';

export function defineSnapshot(_program: Command): void {}
