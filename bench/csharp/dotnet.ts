import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../lib/runtime/package-root.ts';

const DOTNET_ROOT = join(PACKAGE_ROOT, '.cache/dotnet/lib/dotnet');
const ARTIFACTS = join(PACKAGE_ROOT, '.cache/csharp');

export const DOTNET = join(DOTNET_ROOT, 'dotnet');
export const DOTNET_ENV = {
  ...process.env,
  DOTNET_ROOT,
  LD_LIBRARY_PATH: join(PACKAGE_ROOT, '.cache/dotnet/lib'),
  DOTNET_NOLOGO: '1',
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
  DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: '1',
  // No build leaves a server behind, or anything beside its sources.
  MSBUILDDISABLENODEREUSE: '1',
  UseSharedCompilation: 'false',
  UseArtifactsOutput: 'true',
  ArtifactsPath: ARTIFACTS,
};

/** Installs the toolchain if it is missing. */
export function dotnet(...parameters: string[]): string {
  execFileSync(join(PACKAGE_ROOT, '.ci/from-conda-forge'), ['dotnet', 'dotnet-sdk=8'], { stdio: 'inherit' });
  const { status, stdout, stderr } = spawnSync(DOTNET, parameters, {
    cwd: PACKAGE_ROOT,
    env: DOTNET_ENV,
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`dotnet ${parameters.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}

export function build(project: string): void {
  dotnet('build', project, '--configuration', 'Release', '-warnaserror');
}

/** What `build` has made of the project of this name. */
export function assemblyOf(name: string): string {
  return join(ARTIFACTS, 'bin', name, 'release', `${name}.dll`);
}
