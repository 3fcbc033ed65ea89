//! An executable's `main` function, and the data that it passes to the runtime.

use std::mem::offset_of;

use brolga_abi::encoding;
use brolga_abi::executable::CodeDescriptor;
use brolga_abi::image::Image;
use brolga_abi::layout::{Rep, WORD};
use brolga_codegen::create_signature;
use brolga_mir::Program;
use cranelift_codegen::ir::{InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module};
use cranelift_object::ObjectModule;

use crate::error::Result;

pub const MAIN: &str = "main";
/// The name of the entry point if the program defines its own `main`. The linker's `--wrap` option redirects to it.
pub const WRAPPED_MAIN: &str = "__wrap_main";
pub const START: &str = "brolga_start";
pub const CONTEXT: &str = "brolga_context";
const CACHE_LINE: u64 = 64;

pub fn define_context(module: &mut ObjectModule, image: &Image) -> Result<DataId> {
    let context = module.declare_data(CONTEXT, Linkage::Local, true, false)?;
    let mut zeros = DataDescription::new();
    zeros.define_zeroinit(image.statics_end as usize);
    zeros.set_align(CACHE_LINE);
    module.define_data(context, &zeros)?;
    Ok(context)
}

/// Defines a [`CodeDescriptor`]. The functions are in the image's order.
pub fn define_code_descriptor(
    module: &mut ObjectModule,
    program: &Program,
    image: &Image,
    functions: &[FuncId],
    entry: FuncId,
) -> Result<DataId> {
    let mut addresses = create_aligned_data(vec![0; functions.len() * WORD as usize]);
    for (&function, index) in functions.iter().zip(0..) {
        let function = module.declare_func_in_data(function, &mut addresses);
        addresses.write_function_addr(index * WORD, function);
    }
    let encoded = encoding::encode(&program.dialect, image);
    let mut bytes = vec![0; size_of::<CodeDescriptor>()];
    bytes[offset_of!(CodeDescriptor, image_len)..][..WORD as usize]
        .copy_from_slice(&encoded.len().to_le_bytes());

    let mut code = create_aligned_data(bytes);
    for (offset, part) in [
        (offset_of!(CodeDescriptor, image), create_aligned_data(encoded)),
        (offset_of!(CodeDescriptor, addresses), addresses),
    ] {
        let part = define_constant(module, &part)?;
        let part = module.declare_data_in_data(part, &mut code);
        code.write_data_addr(offset as u32, part, 0);
    }
    let entry = module.declare_func_in_data(entry, &mut code);
    code.write_function_addr(offset_of!(CodeDescriptor, entry) as u32, entry);
    define_constant(module, &code)
}

/// `descriptors` has the preferred code version, followed by the baseline version if there is one.
pub fn define_main(
    module: &mut ObjectModule,
    program: &Program,
    context: DataId,
    descriptors: &[DataId],
) -> Result<()> {
    let main_parameters = [Rep::Int, Rep::Ref];
    let start_parameters = [Rep::Ref; 3].into_iter().chain(main_parameters);
    let start_signature = create_signature(CallConv::SystemV, start_parameters, Some(Rep::Int));
    let start = module.declare_function(START, Linkage::Import, &start_signature)?;
    let mut main = module.make_context();
    main.func.signature = create_signature(CallConv::SystemV, main_parameters, Some(Rep::Int));
    let has_user_main = program.functions.values().any(|function| function.name == MAIN);
    let name = if has_user_main { WRAPPED_MAIN } else { MAIN };
    let id = module.declare_function(name, Linkage::Export, &main.func.signature)?;

    let mut buffers = FunctionBuilderContext::new();
    let mut clif = FunctionBuilder::new(&mut main.func, &mut buffers);
    let block = clif.create_block();
    clif.append_block_params_for_function_params(block);
    clif.switch_to_block(block);
    let args = [Some(&context), descriptors.first(), descriptors.get(1)].map(|data| {
        let Some(&data) = data else { return clif.ins().iconst(types::I64, 0) };
        let symbol = module.declare_data_in_func(data, clif.func);
        clif.ins().symbol_value(types::I64, symbol)
    });
    let args = [&args[..], clif.block_params(block)].concat();
    let start = module.declare_func_in_func(start, clif.func);
    let call = clif.ins().call(start, &args);
    let status = clif.inst_results(call)[0];
    clif.ins().return_(&[status]);
    clif.seal_all_blocks();
    clif.finalize(module.target_config());
    Ok(module.define_function(id, &mut main)?)
}

fn create_aligned_data(bytes: Vec<u8>) -> DataDescription {
    let mut description = DataDescription::new();
    description.define(bytes.into());
    description.set_align(WORD.into());
    description
}

fn define_constant(module: &mut ObjectModule, description: &DataDescription) -> Result<DataId> {
    let id = module.declare_anonymous_data(false, false)?;
    module.define_data(id, description)?;
    Ok(id)
}
