# The stages after `extract`, a derivation each. Each holds one folder for each kernel crate.
{ toolchain, run, runCukiln, toolkit, tools, ... }:
{ name, extracted, archs, fma, contentAddressed, package ? null }:
let
  inherit (builtins) attrValues mapAttrs;
  inherit (import ./archs.nix) parseGroups parseName;
  inherit (toolchain) cuda;
  stage = script: suffix: attributes:
    run script (attributes // { name = "${name}-${suffix}"; tools = [ tools ]; inherit contentAddressed; });
  supported = arch:
    if cuda.archs == null || builtins.elem (parseName arch).real cuda.archs then arch
    else throw "cukiln: this CUDA toolkit cannot build for ${arch}; it has ${toString cuda.archs}";
  sources = parseGroups archs;
in
rec {
  lower = mapAttrs
    (_: arch: stage ./scripts/lower.sh "lower-${arch}" {
      inherit (cuda) libdevice;
      arch = supported arch;
      shards = extracted.out;
      inherit fma;
    })
    sources;
  sidecar = mapAttrs (arch: lowered: stage ./scripts/sidecar.sh "sidecar-${arch}" { inherit lowered; arch = supported arch; }) lower;
  finalize = mapAttrs
    (arch: modules: stage ./scripts/finalize.sh "finalize-${arch}" {
      inherit arch modules toolkit fma;
      shards = extracted.out;
      inherit (cuda) nvjitlink;
      ptxas = cuda.ptxas or "";
      ptxasDigest = cuda.ptxasDigest or "";
    })
    sidecar;
  # With `package`, the arguments of `runCukiln` that build it, a message has the user's line.
  explain =
    let attributes = { inherit toolkit; complained = attrValues lower ++ attrValues finalize; };
    in
    if package == null then stage ./scripts/explain.sh "explain" attributes
    else
      runCukiln ./scripts/explain.sh (package // attributes // {
        inherit contentAddressed;
        name = "${name}-explain";
        cargoArgs = package.cargoArgs ++ map (group: "--arch=${group}") archs ++ (if fma then [ ] else [ "--no-fma" ]);
      });
  pack = stage ./scripts/pack.sh "pack" { inherit explain; shards = extracted.out; images = attrValues finalize; };
  anchor = stage ./scripts/anchor.sh "anchor" { bundles = pack; inherit (extracted) instances; };
}
