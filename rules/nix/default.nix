# cukiln's Nix library, for one toolchain record. `pinned/` and `fromNixpkgs.nix` each make one:
#
#   system     The system to build on.
#   shell      A POSIX shell.
#   packages   What goes on PATH: Cargo, rustc, a C compiler, patchelf and the basic commands.
#   env        More variables for every derivation.
#   llvm       rustc's libLLVM, or the folder that holds it.
#   cuda       The files `nvjitlink` and `libdevice`, and the toolkit's `archs` if they are known.
#              Optional: the program `ptxas`, and if that is a wrapper, `ptxasDigest`, a file with
#              the SHA-256 of what it runs. For C++ and IR: `libraries`, the folders that hold
#              NVRTC and libNVVM, and `headers`, the folders of CUDA's headers.
#   archs      The archs of a package that names none.
#   vendor     A function from a Cargo.lock to a folder of its crates. Its `.cargo/config.toml`, if
#              any, replaces git sources with `vendored-sources`.
#   fixup      Shell text that finishes the programs in $out/bin.
#   mkDerivation  Optional: as nixpkgs' own, for builds that have `buildInputs` or `nativeBuildInputs`.
#   mkShell    Optional: a function from `packages` and variables to a development shell.
#   tools      Optional: cukiln's tools, built already.
toolchain:
let
  self = {
    inherit toolchain;
    run = import ./run.nix self;
    runCargo = import ./runCargo.nix self;
    runCukiln = import ./runCukiln.nix self;
    tools = toolchain.tools or (import ./tools.nix self);
    toolkit = import ./toolkit.nix self;
    stages = import ./stages.nix self;
    buildDependencies = import ./buildDependencies.nix self;
    link = import ./link.nix self;
    buildPackage = import ./buildPackage.nix self;
    buildWheel = import ./buildWheel.nix self;
    testProgram = import ./testProgram.nix self;
    devShell = import ./devShell.nix self;
  };
in
self
