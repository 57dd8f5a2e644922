// RUN: ROUNDTRIP

// CHECK-LABEL: @neg(
// CHECK-NEXT: %y = tenon.neg %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @neg(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.neg %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @abs(
// CHECK-NEXT: %y = tenon.abs %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @abs(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.abs %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sign(
// CHECK-NEXT: %y = tenon.sign %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @sign(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sign %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @exp(
// CHECK-NEXT: %y = tenon.exp %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @exp(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.exp %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @log(
// CHECK-NEXT: %y = tenon.log %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @log(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.log %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sqrt(
// CHECK-NEXT: %y = tenon.sqrt %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @sqrt(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sqrt %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @erf(
// CHECK-NEXT: %y = tenon.erf %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @erf(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.erf %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @floor(
// CHECK-NEXT: %y = tenon.floor %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @floor(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.floor %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @ceil(
// CHECK-NEXT: %y = tenon.ceil %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @ceil(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.ceil %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @round(
// CHECK-NEXT: %y = tenon.round %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @round(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.round %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @tanh(
// CHECK-NEXT: %y = tenon.tanh %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @tanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.tanh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sigmoid(
// CHECK-NEXT: %y = tenon.sigmoid %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @sigmoid(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sigmoid %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @softplus(
// CHECK-NEXT: %y = tenon.softplus %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @softplus(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.softplus %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @relu(
// CHECK-NEXT: %y = tenon.relu %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @relu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.relu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @gelu(
// CHECK-NEXT: %y = tenon.gelu %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @gelu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.gelu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @silu(
// CHECK-NEXT: %y = tenon.silu %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @silu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.silu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @is_nan(
// CHECK-NEXT: %y = tenon.is_nan %x : (tensor<3xf32>) -> tensor<3xi1>
// CHECK-NEXT: func.return %y : tensor<3xi1>
func.func @is_nan(%x: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.is_nan %x : (tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @is_inf(
// CHECK-NEXT: %y = tenon.is_inf %x : (tensor<3xf32>) -> tensor<3xi1>
// CHECK-NEXT: func.return %y : tensor<3xi1>
func.func @is_inf(%x: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.is_inf %x : (tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @sin(
// CHECK-NEXT: %y = tenon.sin %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @sin(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sin %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cos(
// CHECK-NEXT: %y = tenon.cos %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @cos(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.cos %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @tan(
// CHECK-NEXT: %y = tenon.tan %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @tan(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.tan %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @asin(
// CHECK-NEXT: %y = tenon.asin %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @asin(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.asin %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @acos(
// CHECK-NEXT: %y = tenon.acos %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @acos(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.acos %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @atan(
// CHECK-NEXT: %y = tenon.atan %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @atan(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.atan %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sinh(
// CHECK-NEXT: %y = tenon.sinh %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @sinh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sinh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cosh(
// CHECK-NEXT: %y = tenon.cosh %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @cosh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.cosh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @asinh(
// CHECK-NEXT: %y = tenon.asinh %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @asinh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.asinh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @acosh(
// CHECK-NEXT: %y = tenon.acosh %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @acosh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.acosh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @atanh(
// CHECK-NEXT: %y = tenon.atanh %x : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @atanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.atanh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @gelu_with_tanh(
// CHECK-NEXT: %y = tenon.gelu %x approximate = true : (tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @gelu_with_tanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.gelu %x approximate = true : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cast(
// CHECK-NEXT: %y = tenon.cast %x dtype = f16 : (tensor<3xf32>) -> tensor<3xf16>
// CHECK-NEXT: func.return %y : tensor<3xf16>
func.func @cast(%x: tensor<3xf32>) -> tensor<3xf16> {
  %y = tenon.cast %x dtype = f16 : (tensor<3xf32>) -> tensor<3xf16>
  return %y : tensor<3xf16>
}

// -----

// CHECK-LABEL: @not(
// CHECK-NEXT: %y = tenon.not %x : (tensor<3xi1>) -> tensor<3xi1>
// CHECK-NEXT: func.return %y : tensor<3xi1>
func.func @not(%x: tensor<3xi1>) -> tensor<3xi1> {
  %y = tenon.not %x : (tensor<3xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @add(
// CHECK-NEXT: %y = tenon.add %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: func.return %y : tensor<2x3xf32>
func.func @add(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.add %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @sub(
// CHECK-NEXT: %y = tenon.sub %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: func.return %y : tensor<2x3xf32>
func.func @sub(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.sub %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @mul(
// CHECK-NEXT: %y = tenon.mul %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: func.return %y : tensor<2x3xf32>
func.func @mul(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.mul %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @div(
// CHECK-NEXT: %y = tenon.div %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: func.return %y : tensor<2x3xf32>
func.func @div(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.div %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @mod(
// CHECK-NEXT: %y = tenon.mod %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @mod(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.mod %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @pow(
// CHECK-NEXT: %y = tenon.pow %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @pow(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.pow %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @min(
// CHECK-NEXT: %y = tenon.min %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @min(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.min %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @max(
// CHECK-NEXT: %y = tenon.max %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @max(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.max %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @equal(
// CHECK-NEXT: %y = tenon.equal %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
// CHECK-NEXT: func.return %y : tensor<3xi1>
func.func @equal(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.equal %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @less(
// CHECK-NEXT: %y = tenon.less %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
// CHECK-NEXT: func.return %y : tensor<3xi1>
func.func @less(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.less %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @and(
// CHECK-NEXT: %y = tenon.and %x, %w : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
// CHECK-NEXT: func.return %y : tensor<3xi1>
func.func @and(%x: tensor<3xi1>, %w: tensor<3xi1>) -> tensor<3xi1> {
  %y = tenon.and %x, %w : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @or(
// CHECK-NEXT: %y = tenon.or %x, %w : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
// CHECK-NEXT: func.return %y : tensor<3xi1>
func.func @or(%x: tensor<3xi1>, %w: tensor<3xi1>) -> tensor<3xi1> {
  %y = tenon.or %x, %w : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @select(
// CHECK-NEXT: %y = tenon.select %x, %w, %z : (tensor<3xi1>, tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
// CHECK-NEXT: func.return %y : tensor<3xf32>
func.func @select(%x: tensor<3xi1>, %w: tensor<3xf32>, %z: tensor<f32>) -> tensor<3xf32> {
  %y = tenon.select %x, %w, %z : (tensor<3xi1>, tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
