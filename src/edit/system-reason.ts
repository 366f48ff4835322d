import { getSystemErrorMap } from 'node:util';

/** Why a system call failed, such as "ENOSPC: no space left on device". Node's message also names the call and a path. */
export function systemReason({ errno = 0, message }: NodeJS.ErrnoException): string {
  return getSystemErrorMap().get(errno)?.join(': ') ?? message;
}
