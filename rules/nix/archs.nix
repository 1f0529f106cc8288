# Lists of archs in rules_cuda's syntax. rules/policy/cases.bzl has the cases.
let
  inherit (builtins) concatMap elem elemAt filter head isString length match;
  refuse = message: throw "cukiln: ${message}";
  trim = text: let parts = match "[[:space:]]*(.*[^[:space:]])[[:space:]]*" text; in if parts == null then "" else head parts;
  split = separator: text: map trim (filter isString (builtins.split separator text));

  # Tegra GPUs share a major version with desktop GPUs, but not their machine code.
  isDesktop = number: !elem number [ 53 62 72 87 101 ];
  # Of two archs with one number, the one whose code runs on more GPUs counts as the lower.
  rank = arch: 3 * arch.number + { "" = 0; f = 1; a = 2; }.${arch.suffix};
in
rec {
  # A name such as "sm_90a" or "compute_80" as its parts, or null.
  parseName = name:
    let
      parts = match "(sm|compute)_(([1-9][0-9][0-9]?)([af]?))" name;
      part = elemAt parts;
    in
    if parts == null then null else {
      inherit name;
      isVirtual = part 0 == "compute";
      real = "sm_${part 1}";
      virtual = "compute_${part 1}";
      number = builtins.fromJSON (part 2);
      suffix = part 3;
    };

  # Whether an image for a parsed arch serves the GPU sm_<gpu>, by NVIDIA's compatibility rules.
  runsOn = arch: gpu:
    if arch.suffix == "a" then gpu == arch.number
    else if arch.isVirtual && arch.suffix == "" then gpu >= arch.number
    else gpu == arch.number || (isDesktop gpu && isDesktop arch.number && gpu > arch.number && gpu / 10 == arch.number / 10);

  # Groups such as "compute_80:sm_80,sm_86" as each image's virtual arch, by the image's own arch.
  parseGroups = groups:
    let
      canBecome = source: output:
        if output.isVirtual then source.name == output.name
        else runsOn source output.number && (source.suffix != "a" || output.suffix == "a");
      images = group:
        let
          parse = name:
            if parseName name != null then parseName name
            else refuse "'${name}' in the archs '${group}' is not an arch such as sm_80, sm_90a or compute_90";
          halves = match "([^:]*):(.*)" group;
          stated = parse (trim (head halves));
          outputs = map parse (split "," (if halves == null then group else elemAt halves 1));
          lowest = head (builtins.sort (a: b: rank a < rank b) outputs);
          sourceOf = output:
            if halves == null then (if output.isVirtual then output else parse lowest.virtual)
            else if stated.isVirtual then stated
            else refuse "the archs '${group}' must start with a virtual arch, such as ${stated.virtual}";
          image = output:
            let source = sourceOf output;
            in if canBecome source output then { inherit (output) name; value = source.name; }
            else refuse "in the archs '${group}', PTX for ${source.name} cannot become ${output.name}";
        in
        map image outputs;
      add = known: { name, value }:
        if known.${name} or value == value then known // { ${name} = value; }
        else refuse "the archs ask for ${name} from both ${known.${name}} and ${value}";
      all = concatMap images (filter (group: group != "") (concatMap (split ";") groups));
    in
    if length all == 0 then refuse "the list of archs is empty; give at least one, such as sm_80"
    else builtins.foldl' add { } all;
}
