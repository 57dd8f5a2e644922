// RUN: tenon-opt %s --split-input-file -p 'tenon-grad{wrt=x of=y},tenon-canonicalize' | filecheck %s

// CHECK-LABEL: @neg(
// CHECK-NEXT: %y = tenon.neg %x
// CHECK-NEXT: %1 = tenon.neg %0
// CHECK-NEXT: func.return %y, %1
func.func @neg(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.neg %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @abs(
// CHECK-NEXT: %y = tenon.abs %x
// CHECK-NEXT: %1 = tenon.sign %x
// CHECK-NEXT: %2 = tenon.mul %0, %1
// CHECK-NEXT: func.return %y, %2
func.func @abs(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.abs %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sign(
// CHECK-NEXT: %y = tenon.sign %x
// CHECK-NEXT: %1 = tenon.constant data = <[0.0, 0.0, 0.0] : tensor<3xf32>>
// CHECK-NEXT: func.return %y, %1
func.func @sign(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sign %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @exp(
// CHECK-NEXT: %y = tenon.exp %x
// CHECK-NEXT: %1 = tenon.mul %0, %y
// CHECK-NEXT: func.return %y, %1
func.func @exp(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.exp %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @log(
// CHECK-NEXT: %y = tenon.log %x
// CHECK-NEXT: %1 = tenon.div %0, %x
// CHECK-NEXT: func.return %y, %1
func.func @log(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.log %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sqrt(
// CHECK-NEXT: %y = tenon.sqrt %x
// CHECK-NEXT: %1 = tenon.constant data = <[2.0] : tensor<f32>>
// CHECK-NEXT: %2 = tenon.mul %y, %1
// CHECK-NEXT: %3 = tenon.div %0, %2
// CHECK-NEXT: func.return %y, %3
func.func @sqrt(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sqrt %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @erf(
// CHECK-NEXT: %y = tenon.erf %x
// CHECK-NEXT: %1 = tenon.mul %x, %x
// CHECK-NEXT: %2 = tenon.neg %1
// CHECK-NEXT: %3 = tenon.exp %2
// CHECK-NEXT: %4 = tenon.constant data = <[1.1283792] : tensor<f32>>
// CHECK-NEXT: %5 = tenon.mul %3, %4
// CHECK-NEXT: %6 = tenon.mul %0, %5
// CHECK-NEXT: func.return %y, %6
func.func @erf(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.erf %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @floor(
// CHECK-NEXT: %y = tenon.floor %x
// CHECK-NEXT: %1 = tenon.constant data = <[0.0, 0.0, 0.0] : tensor<3xf32>>
// CHECK-NEXT: func.return %y, %1
func.func @floor(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.floor %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @ceil(
// CHECK-NEXT: %y = tenon.ceil %x
// CHECK-NEXT: %1 = tenon.constant data = <[0.0, 0.0, 0.0] : tensor<3xf32>>
// CHECK-NEXT: func.return %y, %1
func.func @ceil(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.ceil %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @round(
// CHECK-NEXT: %y = tenon.round %x
// CHECK-NEXT: %1 = tenon.constant data = <[0.0, 0.0, 0.0] : tensor<3xf32>>
// CHECK-NEXT: func.return %y, %1
func.func @round(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.round %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @tanh(
// CHECK-NEXT: %y = tenon.tanh %x
// CHECK-NEXT: %1 = tenon.mul %y, %y
// CHECK-NEXT: %2 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.sub %2, %1
// CHECK-NEXT: %4 = tenon.mul %0, %3
// CHECK-NEXT: func.return %y, %4
func.func @tanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.tanh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sigmoid(
// CHECK-NEXT: %y = tenon.sigmoid %x
// CHECK-NEXT: %1 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %2 = tenon.sub %1, %y
// CHECK-NEXT: %3 = tenon.mul %y, %2
// CHECK-NEXT: %4 = tenon.mul %0, %3
// CHECK-NEXT: func.return %y, %4
func.func @sigmoid(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sigmoid %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @softplus(
// CHECK-NEXT: %y = tenon.softplus %x
// CHECK-NEXT: %1 = tenon.sigmoid %x
// CHECK-NEXT: %2 = tenon.mul %0, %1
// CHECK-NEXT: func.return %y, %2
func.func @softplus(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.softplus %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @relu(
// CHECK-NEXT: %y = tenon.relu %x
// CHECK-NEXT: %1 = tenon.constant data = <[0.0] : tensor<f32>>
// CHECK-NEXT: %2 = tenon.equal %y, %1
// CHECK-NEXT: %3 = tenon.select %2, %1, %0
// CHECK-NEXT: func.return %y, %3
func.func @relu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.relu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @gelu(
// CHECK-NEXT: %y = tenon.gelu %x
// CHECK-NEXT: %1 = tenon.constant data = <[0.70710677] : tensor<f32>>
// CHECK-NEXT: %2 = tenon.mul %x, %1
// CHECK-NEXT: %3 = tenon.erf %2
// CHECK-NEXT: %4 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %5 = tenon.mul %3, %4
// CHECK-NEXT: %6 = tenon.add %5, %4
// CHECK-NEXT: %7 = tenon.mul %x, %x
// CHECK-NEXT: %8 = tenon.constant data = <[-0.5] : tensor<f32>>
// CHECK-NEXT: %9 = tenon.mul %7, %8
// CHECK-NEXT: %10 = tenon.exp %9
// CHECK-NEXT: %11 = tenon.constant data = <[0.3989423] : tensor<f32>>
// CHECK-NEXT: %12 = tenon.mul %10, %11
// CHECK-NEXT: %13 = tenon.mul %x, %12
// CHECK-NEXT: %14 = tenon.add %6, %13
// CHECK-NEXT: %15 = tenon.mul %0, %14
// CHECK-NEXT: func.return %y, %15
func.func @gelu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.gelu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @silu(
// CHECK-NEXT: %y = tenon.silu %x
// CHECK-NEXT: %1 = tenon.sigmoid %x
// CHECK-NEXT: %2 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.sub %2, %1
// CHECK-NEXT: %4 = tenon.mul %x, %3
// CHECK-NEXT: %5 = tenon.add %4, %2
// CHECK-NEXT: %6 = tenon.mul %1, %5
// CHECK-NEXT: %7 = tenon.mul %0, %6
// CHECK-NEXT: func.return %y, %7
func.func @silu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.silu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sin(
// CHECK-NEXT: %y = tenon.sin %x
// CHECK-NEXT: %1 = tenon.cos %x
// CHECK-NEXT: %2 = tenon.mul %0, %1
// CHECK-NEXT: func.return %y, %2
func.func @sin(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sin %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cos(
// CHECK-NEXT: %y = tenon.cos %x
// CHECK-NEXT: %1 = tenon.sin %x
// CHECK-NEXT: %2 = tenon.neg %1
// CHECK-NEXT: %3 = tenon.mul %0, %2
// CHECK-NEXT: func.return %y, %3
func.func @cos(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.cos %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @tan(
// CHECK-NEXT: %y = tenon.tan %x
// CHECK-NEXT: %1 = tenon.mul %y, %y
// CHECK-NEXT: %2 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.add %1, %2
// CHECK-NEXT: %4 = tenon.mul %0, %3
// CHECK-NEXT: func.return %y, %4
func.func @tan(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.tan %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @asin(
// CHECK-NEXT: %y = tenon.asin %x
// CHECK-NEXT: %1 = tenon.mul %x, %x
// CHECK-NEXT: %2 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.sub %2, %1
// CHECK-NEXT: %4 = tenon.sqrt %3
// CHECK-NEXT: %5 = tenon.div %0, %4
// CHECK-NEXT: func.return %y, %5
func.func @asin(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.asin %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @acos(
// CHECK-NEXT: %y = tenon.acos %x
// CHECK-NEXT: %1 = tenon.mul %x, %x
// CHECK-NEXT: %2 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.sub %2, %1
// CHECK-NEXT: %4 = tenon.sqrt %3
// CHECK-NEXT: %5 = tenon.neg %4
// CHECK-NEXT: %6 = tenon.div %0, %5
// CHECK-NEXT: func.return %y, %6
func.func @acos(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.acos %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @atan(
// CHECK-NEXT: %y = tenon.atan %x
// CHECK-NEXT: %1 = tenon.mul %x, %x
// CHECK-NEXT: %2 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.add %1, %2
// CHECK-NEXT: %4 = tenon.div %0, %3
// CHECK-NEXT: func.return %y, %4
func.func @atan(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.atan %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sinh(
// CHECK-NEXT: %y = tenon.sinh %x
// CHECK-NEXT: %1 = tenon.cosh %x
// CHECK-NEXT: %2 = tenon.mul %0, %1
// CHECK-NEXT: func.return %y, %2
func.func @sinh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sinh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cosh(
// CHECK-NEXT: %y = tenon.cosh %x
// CHECK-NEXT: %1 = tenon.sinh %x
// CHECK-NEXT: %2 = tenon.mul %0, %1
// CHECK-NEXT: func.return %y, %2
func.func @cosh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.cosh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @asinh(
// CHECK-NEXT: %y = tenon.asinh %x
// CHECK-NEXT: %1 = tenon.mul %x, %x
// CHECK-NEXT: %2 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.add %1, %2
// CHECK-NEXT: %4 = tenon.sqrt %3
// CHECK-NEXT: %5 = tenon.div %0, %4
// CHECK-NEXT: func.return %y, %5
func.func @asinh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.asinh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @acosh(
// CHECK-NEXT: %y = tenon.acosh %x
// CHECK-NEXT: %1 = tenon.mul %x, %x
// CHECK-NEXT: %2 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.sub %1, %2
// CHECK-NEXT: %4 = tenon.sqrt %3
// CHECK-NEXT: %5 = tenon.div %0, %4
// CHECK-NEXT: func.return %y, %5
func.func @acosh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.acosh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @atanh(
// CHECK-NEXT: %y = tenon.atanh %x
// CHECK-NEXT: %1 = tenon.mul %x, %x
// CHECK-NEXT: %2 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.sub %2, %1
// CHECK-NEXT: %4 = tenon.div %0, %3
// CHECK-NEXT: func.return %y, %4
func.func @atanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.atanh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @gelu_with_tanh(
// CHECK-NEXT: %y = tenon.gelu %x approximate = true
// CHECK-NEXT: %1 = tenon.mul %x, %x
// CHECK-NEXT: %2 = tenon.constant data = <[0.035677407] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.mul %1, %2
// CHECK-NEXT: %4 = tenon.constant data = <[0.7978846] : tensor<f32>>
// CHECK-NEXT: %5 = tenon.add %3, %4
// CHECK-NEXT: %6 = tenon.mul %x, %5
// CHECK-NEXT: %7 = tenon.tanh %6
// CHECK-NEXT: %8 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %9 = tenon.mul %7, %8
// CHECK-NEXT: %10 = tenon.add %9, %8
// CHECK-NEXT: %11 = tenon.mul %7, %7
// CHECK-NEXT: %12 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %13 = tenon.sub %12, %11
// CHECK-NEXT: %14 = tenon.constant data = <[0.053516112] : tensor<f32>>
// CHECK-NEXT: %15 = tenon.mul %1, %14
// CHECK-NEXT: %16 = tenon.constant data = <[0.3989423] : tensor<f32>>
// CHECK-NEXT: %17 = tenon.add %15, %16
// CHECK-NEXT: %18 = tenon.mul %13, %17
// CHECK-NEXT: %19 = tenon.mul %x, %18
// CHECK-NEXT: %20 = tenon.add %10, %19
// CHECK-NEXT: %21 = tenon.mul %0, %20
// CHECK-NEXT: func.return %y, %21
func.func @gelu_with_tanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.gelu %x approximate = true : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cast(
// CHECK-NEXT: %y = tenon.cast %x dtype = f16
// CHECK-NEXT: %1 = tenon.cast %0 dtype = f32
// CHECK-NEXT: func.return %y, %1
func.func @cast(%x: tensor<3xf32>) -> tensor<3xf16> {
  %y = tenon.cast %x dtype = f16 : (tensor<3xf32>) -> tensor<3xf16>
  return %y : tensor<3xf16>
}

// -----

// CHECK-LABEL: @add(
// CHECK-NEXT: %y = tenon.add %x, %w
// CHECK-NEXT: func.return %y, %0
func.func @add(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.add %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @sub(
// CHECK-NEXT: %y = tenon.sub %x, %w
// CHECK-NEXT: func.return %y, %0
func.func @sub(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.sub %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @mul(
// CHECK-NEXT: %y = tenon.mul %x, %w
// CHECK-NEXT: %1 = tenon.mul %0, %w
// CHECK-NEXT: func.return %y, %1
func.func @mul(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.mul %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @div(
// CHECK-NEXT: %y = tenon.div %x, %w
// CHECK-NEXT: %1 = tenon.div %0, %w
// CHECK-NEXT: func.return %y, %1
func.func @div(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.div %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @mod(
// CHECK-NEXT: %y = tenon.mod %x, %w
// CHECK-NEXT: func.return %y, %0
func.func @mod(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.mod %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @pow(
// CHECK-NEXT: %y = tenon.pow %x, %w
// CHECK-NEXT: %1 = tenon.constant data = <[1.0] : tensor<f32>>
// CHECK-NEXT: %2 = tenon.sub %w, %1
// CHECK-NEXT: %3 = tenon.constant data = <[0.0] : tensor<f32>>
// CHECK-NEXT: %4 = tenon.equal %x, %3
// CHECK-NEXT: %5 = tenon.equal %w, %3
// CHECK-NEXT: %6 = tenon.and %4, %5
// CHECK-NEXT: %7 = tenon.select %6, %3, %2
// CHECK-NEXT: %8 = tenon.pow %x, %7
// CHECK-NEXT: %9 = tenon.mul %w, %8
// CHECK-NEXT: %10 = tenon.mul %0, %9
// CHECK-NEXT: func.return %y, %10
func.func @pow(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.pow %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @min(
// CHECK-NEXT: %y = tenon.min %x, %w
// CHECK-NEXT: %1 = tenon.equal %x, %w
// CHECK-NEXT: %2 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.mul %0, %2
// CHECK-NEXT: %4 = tenon.select %1, %3, %0
// CHECK-NEXT: %5 = tenon.less %w, %x
// CHECK-NEXT: %6 = tenon.constant data = <[0.0] : tensor<f32>>
// CHECK-NEXT: %7 = tenon.select %5, %6, %4
// CHECK-NEXT: func.return %y, %7
func.func @min(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.min %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @max(
// CHECK-NEXT: %y = tenon.max %x, %w
// CHECK-NEXT: %1 = tenon.equal %x, %w
// CHECK-NEXT: %2 = tenon.constant data = <[0.5] : tensor<f32>>
// CHECK-NEXT: %3 = tenon.mul %0, %2
// CHECK-NEXT: %4 = tenon.select %1, %3, %0
// CHECK-NEXT: %5 = tenon.less %x, %w
// CHECK-NEXT: %6 = tenon.constant data = <[0.0] : tensor<f32>>
// CHECK-NEXT: %7 = tenon.select %5, %6, %4
// CHECK-NEXT: func.return %y, %7
func.func @max(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.max %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
