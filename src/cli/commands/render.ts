import type { Command } from 'commander';

export function defineRender(_program: Command): void {}
