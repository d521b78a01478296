export const EXIT = { ok: 0, dataFailed: 1, usage: 2, io: 3, bug: 70, timeout: 124 } as const;

/** A failure that the user can mend. It prints as its message alone. */
export class CliError extends Error {
  readonly exitCode: number;

  constructor(exitCode: number, message: string) {
    super(message);
    this.exitCode = exitCode;
  }
}

export function usageError(message: string): CliError {
  return new CliError(EXIT.usage, message);
}

/** The system's words for an error, without its number and the call that failed. */
function causeOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  const cause = message.replace(/ \(os error \d+\).*/s, "").replace(/^E[A-Z]+: ([^,]*).*/s, "$1");
  return cause.charAt(0).toLowerCase() + cause.slice(1);
}

/** `action` completes "Cannot ...", as in `open "dump.bin"`. */
export function ioError(action: string, error: unknown, remedy?: string): CliError {
  if (error instanceof CliError) return error;
  return new CliError(EXIT.io, `Cannot ${action}: ${causeOf(error)}${remedy ? `; ${remedy}` : ""}`);
}

/** Runs a synchronous piece of I/O, and turns its failure into an error with exit code 3. */
export function attempt<T>(action: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw ioError(action, error);
  }
}
