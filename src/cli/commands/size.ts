import type { Command } from 'commander';

export function defineSize(_program: Command): void {}
