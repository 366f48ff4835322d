import type { Command } from 'commander';

export function defineMachines(_program: Command): void {}
