import { messageOf, SetupError } from './errors.ts';

export interface ListenTarget {
  host: string;
  port: number;
  /** The command-line flag that sets this port. */
  portFlag: string;
}

/** Says why a server could not listen, and what to change. */
export function listenError(error: unknown, { host, port, portFlag }: ListenTarget): SetupError {
  const fail = (why: string): SetupError =>
    new SetupError(`Can't listen on port ${port} of ${host}: ${why}`, { cause: error });

  switch ((error as NodeJS.ErrnoException | undefined)?.code) {
    case 'EADDRINUSE':
      return fail(`it is already in use. Stop what is using it, or pass ${portFlag} with another port.`);
    case 'EACCES':
      return fail(`permission denied. Pass ${portFlag} with a port above 1023.`);
    case 'ERR_SOCKET_BAD_PORT':
      return fail(`there is no such port. Pass ${portFlag} with a whole number from 0 to 65535.`);
    case 'EADDRNOTAVAIL':
    case 'EAFNOSUPPORT':
    case 'EAI_AGAIN':
    case 'EINVAL':
    case 'ENOTFOUND':
      return fail(
        `that is not an address of this machine. Pass --host with one that is, such as 127.0.0.1 (${portFlag} sets the port).`,
      );
    default:
      return fail(`${messageOf(error)}. Pass another --host or ${portFlag}.`);
  }
}
