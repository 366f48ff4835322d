import { existsSync, readdirSync } from 'node:fs';
import tab from '@bomb.sh/tab/commander';
import type { Command } from 'commander';

/** The generated scripts turn the shell's own file completion off. */
function pathsFrom(typed: string): string[] {
  const folder = typed.slice(0, typed.lastIndexOf('/') + 1);
  const entries = existsSync(folder || '.') ? readdirSync(folder || '.') : [];
  return entries.map((name) => folder + name);
}

/** Adds `complete`, which prints a shell's script and answers its requests. */
export function addCompletions(program: Command): void {
  const completions = tab(program);
  for (const command of program.commands) {
    const known = completions.commands.get(command.name());
    if (command.registeredArguments.some(({ variadic }) => variadic)) {
      known?.argument('path', (offer) => pathsFrom(process.argv.at(-1) ?? '').forEach((path) => offer(path, '')), true);
    }
  }
}
