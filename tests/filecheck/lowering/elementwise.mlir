// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt --print-op-generic | tenon-opt --split-input-file | filecheck %s

// CHECK-LABEL: @neg(
// CHECK-NEXT: %y = trt.unary %x operation = NEG
// CHECK-NEXT: func.return %y
func.func @neg(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.neg %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @abs(
// CHECK-NEXT: %y = trt.unary %x operation = ABS
// CHECK-NEXT: func.return %y
func.func @abs(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.abs %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sign(
// CHECK-NEXT: %0 = trt.unary %x operation = ISNAN
// CHECK-NEXT: %1 = trt.unary %x operation = SIGN
// CHECK-NEXT: %y = trt.select %0, %x, %1
// CHECK-NEXT: func.return %y
func.func @sign(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sign %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @exp(
// CHECK-NEXT: %y = trt.unary %x operation = EXP
// CHECK-NEXT: func.return %y
func.func @exp(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.exp %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @log(
// CHECK-NEXT: %y = trt.unary %x operation = LOG
// CHECK-NEXT: func.return %y
func.func @log(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.log %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sqrt(
// CHECK-NEXT: %y = trt.unary %x operation = SQRT
// CHECK-NEXT: func.return %y
func.func @sqrt(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sqrt %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @erf(
// CHECK-NEXT: %y = trt.unary %x operation = ERF
// CHECK-NEXT: func.return %y
func.func @erf(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.erf %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @floor(
// CHECK-NEXT: %y = trt.unary %x operation = FLOOR
// CHECK-NEXT: func.return %y
func.func @floor(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.floor %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @ceil(
// CHECK-NEXT: %y = trt.unary %x operation = CEIL
// CHECK-NEXT: func.return %y
func.func @ceil(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.ceil %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @round(
// CHECK-NEXT: %y = trt.unary %x operation = ROUND
// CHECK-NEXT: func.return %y
func.func @round(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.round %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @tanh(
// CHECK-NEXT: %y = trt.activation %x operation = TANH
// CHECK-NEXT: func.return %y
func.func @tanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.tanh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sigmoid(
// CHECK-NEXT: %y = trt.activation %x operation = SIGMOID
// CHECK-NEXT: func.return %y
func.func @sigmoid(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sigmoid %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @softplus(
// CHECK-NEXT: %0 = trt.unary %x operation = ABS
// CHECK-NEXT: %1 = trt.unary %0 operation = NEG
// CHECK-NEXT: %2 = trt.unary %1 operation = EXP
// CHECK-NEXT: %3 = trt.constant data = <[1.0] : tensor<1xf32>>
// CHECK-NEXT: %4 = trt.elementwise %2, %3 operation = SUM
// CHECK-NEXT: %5 = trt.elementwise %4, %3 operation = EQUAL
// CHECK-NEXT: %6 = trt.unary %4 operation = LOG
// CHECK-NEXT: %7 = trt.elementwise %4, %3 operation = SUB
// CHECK-NEXT: %8 = trt.elementwise %2, %7 operation = DIV
// CHECK-NEXT: %9 = trt.elementwise %6, %8 operation = PROD
// CHECK-NEXT: %10 = trt.select %5, %2, %9
// CHECK-NEXT: %11 = trt.activation %x operation = RELU
// CHECK-NEXT: %y = trt.elementwise %11, %10 operation = SUM
// CHECK-NEXT: func.return %y
func.func @softplus(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.softplus %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @relu(
// CHECK-NEXT: %y = trt.activation %x operation = RELU
// CHECK-NEXT: func.return %y
func.func @relu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.relu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @gelu(
// CHECK-NEXT: %y = trt.activation %x operation = GELU_ERF
// CHECK-NEXT: func.return %y
func.func @gelu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.gelu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @silu(
// CHECK-NEXT: %0 = trt.activation %x operation = SIGMOID
// CHECK-NEXT: %y = trt.elementwise %x, %0 operation = PROD
// CHECK-NEXT: func.return %y
func.func @silu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.silu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @is_nan(
// CHECK-NEXT: %y = trt.unary %x operation = ISNAN
// CHECK-NEXT: func.return %y
func.func @is_nan(%x: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.is_nan %x : (tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @is_inf(
// CHECK-NEXT: %y = trt.unary %x operation = ISINF
// CHECK-NEXT: func.return %y
func.func @is_inf(%x: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.is_inf %x : (tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @sin(
// CHECK-NEXT: %y = trt.unary %x operation = SIN
// CHECK-NEXT: func.return %y
func.func @sin(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sin %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cos(
// CHECK-NEXT: %y = trt.unary %x operation = COS
// CHECK-NEXT: func.return %y
func.func @cos(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.cos %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @tan(
// CHECK-NEXT: %y = trt.unary %x operation = TAN
// CHECK-NEXT: func.return %y
func.func @tan(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.tan %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @asin(
// CHECK-NEXT: %y = trt.unary %x operation = ASIN
// CHECK-NEXT: func.return %y
func.func @asin(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.asin %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @acos(
// CHECK-NEXT: %y = trt.unary %x operation = ACOS
// CHECK-NEXT: func.return %y
func.func @acos(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.acos %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @atan(
// CHECK-NEXT: %y = trt.unary %x operation = ATAN
// CHECK-NEXT: func.return %y
func.func @atan(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.atan %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sinh(
// CHECK-NEXT: %y = trt.unary %x operation = SINH
// CHECK-NEXT: func.return %y
func.func @sinh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sinh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cosh(
// CHECK-NEXT: %y = trt.unary %x operation = COSH
// CHECK-NEXT: func.return %y
func.func @cosh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.cosh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @asinh(
// CHECK-NEXT: %y = trt.unary %x operation = ASINH
// CHECK-NEXT: func.return %y
func.func @asinh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.asinh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @acosh(
// CHECK-NEXT: %y = trt.unary %x operation = ACOSH
// CHECK-NEXT: func.return %y
func.func @acosh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.acosh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @atanh(
// CHECK-NEXT: %y = trt.unary %x operation = ATANH
// CHECK-NEXT: func.return %y
func.func @atanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.atanh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @gelu_with_tanh(
// CHECK-NEXT: %y = trt.activation %x operation = GELU_TANH
// CHECK-NEXT: func.return %y
func.func @gelu_with_tanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.gelu %x approximate = true : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cast(
// CHECK-NEXT: %y = trt.cast %x dtype = f16
// CHECK-NEXT: func.return %y
func.func @cast(%x: tensor<3xf32>) -> tensor<3xf16> {
  %y = tenon.cast %x dtype = f16 : (tensor<3xf32>) -> tensor<3xf16>
  return %y : tensor<3xf16>
}

// -----

// CHECK-LABEL: @not(
// CHECK-NEXT: %y = trt.unary %x operation = NOT
// CHECK-NEXT: func.return %y
func.func @not(%x: tensor<3xi1>) -> tensor<3xi1> {
  %y = tenon.not %x : (tensor<3xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @add(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %y = trt.elementwise %x, %1 operation = SUM
// CHECK-NEXT: func.return %y
func.func @add(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.add %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @sub(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %y = trt.elementwise %x, %1 operation = SUB
// CHECK-NEXT: func.return %y
func.func @sub(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.sub %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @mul(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %y = trt.elementwise %x, %1 operation = PROD
// CHECK-NEXT: func.return %y
func.func @mul(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.mul %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @div(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %y = trt.elementwise %x, %1 operation = DIV
// CHECK-NEXT: func.return %y
func.func @div(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.div %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @mod(
// CHECK-NEXT: %0 = trt.unary %w operation = ABS
// CHECK-NEXT: %1 = trt.unary %x operation = ABS
// CHECK-NEXT: %2 = trt.constant data = <[0x7F800000] : tensor<1xf32>>
// CHECK-NEXT: %3 = trt.elementwise %1, %2 operation = LESS
// CHECK-NEXT: %4 = trt.constant data = <[0.0] : tensor<1xf32>>
// CHECK-NEXT: %5 = trt.elementwise %4, %0 operation = LESS
// CHECK-NEXT: %6 = trt.elementwise %3, %5 operation = AND
// CHECK-NEXT: %7 = trt.constant data = <[true] : tensor<i1>>
// CHECK-NEXT: %8 = trt.constant data = <[9223372036854775807] : tensor<i64>>
// CHECK-NEXT: %9, %10, %11 = trt.loop %8, %7, %1, %0 conditional = true ({
// CHECK-NEXT: ^bb0(%12: tensor<i64>, %13: tensor<i1>, %14: tensor<3xf32>, %15: tensor<3xf32>):
// CHECK-NEXT: %16 = trt.elementwise %15, %15 operation = SUM
// CHECK-NEXT: %17 = trt.elementwise %16, %14 operation = LESS
// CHECK-NEXT: %18 = trt.elementwise %16, %14 operation = EQUAL
// CHECK-NEXT: %19 = trt.elementwise %17, %18 operation = OR
// CHECK-NEXT: %20 = trt.elementwise %14, %15 operation = LESS
// CHECK-NEXT: %21 = trt.elementwise %19, %20 operation = OR
// CHECK-NEXT: %22 = trt.elementwise %14, %15 operation = SUB
// CHECK-NEXT: %23 = trt.select %21, %14, %22
// CHECK-NEXT: %24 = trt.elementwise %0, %15 operation = LESS
// CHECK-NEXT: %25 = trt.constant data = <[2.0] : tensor<1xf32>>
// CHECK-NEXT: %26 = trt.elementwise %15, %25 operation = DIV
// CHECK-NEXT: %27 = trt.select %24, %26, %15
// CHECK-NEXT: %28 = trt.select %19, %16, %27
// CHECK-NEXT: %29 = trt.elementwise %0, %23 operation = LESS
// CHECK-NEXT: %30 = trt.elementwise %23, %0 operation = EQUAL
// CHECK-NEXT: %31 = trt.elementwise %29, %30 operation = OR
// CHECK-NEXT: %32 = trt.elementwise %6, %31 operation = AND
// CHECK-NEXT: %33 = trt.cast %32 dtype = i32
// CHECK-NEXT: %34 = trt.reduce %33 kind = sum axes = [0]
// CHECK-NEXT: %35 = trt.constant data = <[0] : tensor<i32>>
// CHECK-NEXT: %36 = trt.elementwise %35, %34 operation = LESS
// CHECK-NEXT: tenon.yield %36, %23, %28
// CHECK-NEXT: })
// CHECK-NEXT: %37 = trt.elementwise %x, %4 operation = LESS
// CHECK-NEXT: %38 = trt.elementwise %w, %4 operation = LESS
// CHECK-NEXT: %39 = trt.elementwise %37, %38 operation = XOR
// CHECK-NEXT: %40 = trt.unary %39 operation = NOT
// CHECK-NEXT: %41 = trt.elementwise %10, %4 operation = EQUAL
// CHECK-NEXT: %42 = trt.elementwise %40, %41 operation = OR
// CHECK-NEXT: %43 = trt.elementwise %0, %10 operation = SUB
// CHECK-NEXT: %44 = trt.select %42, %10, %43
// CHECK-NEXT: %45 = trt.unary %44 operation = NEG
// CHECK-NEXT: %46 = trt.select %38, %45, %44
// CHECK-NEXT: %47 = trt.constant data = <[0x7FC00000] : tensor<1xf32>>
// CHECK-NEXT: %y = trt.select %6, %46, %47
// CHECK-NEXT: func.return %y
func.func @mod(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.mod %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @pow(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = POW
// CHECK-NEXT: func.return %y
func.func @pow(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.pow %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @min(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = MIN
// CHECK-NEXT: func.return %y
func.func @min(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.min %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @max(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = MAX
// CHECK-NEXT: func.return %y
func.func @max(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.max %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @equal(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = EQUAL
// CHECK-NEXT: func.return %y
func.func @equal(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.equal %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @less(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = LESS
// CHECK-NEXT: func.return %y
func.func @less(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.less %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @and(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = AND
// CHECK-NEXT: func.return %y
func.func @and(%x: tensor<3xi1>, %w: tensor<3xi1>) -> tensor<3xi1> {
  %y = tenon.and %x, %w : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @or(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = OR
// CHECK-NEXT: func.return %y
func.func @or(%x: tensor<3xi1>, %w: tensor<3xi1>) -> tensor<3xi1> {
  %y = tenon.or %x, %w : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @select(
// CHECK-NEXT: %0 = trt.constant data = <[1] : tensor<1xi64>>
// CHECK-NEXT: %1 = trt.shuffle %z, %0
// CHECK-NEXT: %y = trt.select %x, %w, %1
// CHECK-NEXT: func.return %y
func.func @select(%x: tensor<3xi1>, %w: tensor<3xf32>, %z: tensor<f32>) -> tensor<3xf32> {
  %y = tenon.select %x, %w, %z : (tensor<3xi1>, tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
