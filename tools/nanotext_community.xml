<tool id="nanotext_community" name="nanotext community" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>turns genomes and abundances into sample vectors</description>
    <macros>
        <import>macros.xml</import>
        <xml name="abundances">
            <param name="abundances" type="data" format="@TABLES@" label="Abundance table"/>
            <param argument="--method" type="select" label="Members that count">
                <option value="shares" selected="true">All, by their abundance</option>
                <option value="paper">The ten most abundant, as in the nanotext paper</option>
            </param>
        </xml>
        <xml name="samples">
            <param name="samples" type="data" format="h5" label="Sample vectors" help="From an earlier run of this tool."/>
        </xml>
    </macros>
    <expand macro="edam" operation="3891"/>
    <expand macro="requirements"/>
    <command detect_errors="exit_code" use_shared_home="true"><![CDATA[
@FUNCTIONS@
#if $task.mode == 'genomes'
    $vectors($task.inputs, $model)
#end if
nanotext-community
#if $task.mode == 'genomes'
    '$task.abundances'
    --from-file vectors.txt
    --method $task.method
#elif $task.mode == 'taxa'
    '$task.abundances'
    #if $task.taxonomy
        --taxonomy '$task.taxonomy'
    #end if
    --method $task.method
#elif $task.mode == 'learn'
    '$task.samples'
    '$task.measurements'
    --learn=$quote(str($task.learn))
    #if str($task.group)
        --group=$quote(str($task.group))
    #end if
    --folds $task.folds
#else
    '$task.samples'
    --predict=$quote(str($task.predict))
#end if
$chosen('--model', $model)
@THREADS@
-o result
    ]]></command>
    <inputs>
        <conditional name="task">
            <param name="mode" type="select" label="Task">
                <option value="genomes" selected="true">Make sample vectors from genomes and their abundances</option>
                <option value="taxa">Make sample vectors from abundances of named taxa</option>
                <option value="learn">Learn a measured variable of samples</option>
                <option value="predict">Predict a learned variable</option>
            </param>
            <when value="genomes">
                <expand macro="vectors"/>
                <expand macro="abundances"/>
            </when>
            <when value="taxa">
                <expand macro="abundances"/>
                <expand macro="optional_table" argument="--taxonomy" label="Lineages of the table's ids" help="Needed if the table has ids, such as OTU numbers, in place of names."/>
            </when>
            <when value="learn">
                <expand macro="samples"/>
                <param name="measurements" type="data" format="@TABLES@" label="Measurements" help="A row for each sample."/>
                <expand macro="required_text" argument="--learn" label="Column to learn" help="It must hold numbers."/>
                <expand macro="text" argument="--group" optional="true" label="Column of samples to hold out together" help="If empty, a column station or site is used."/>
                <param argument="--folds" type="integer" value="10" min="2" label="Folds to validate on"/>
            </when>
            <when value="predict">
                <expand macro="samples"/>
                <expand macro="required_text" argument="--predict" label="Variable" help="The column that the model learned."/>
            </when>
        </conditional>
        <expand macro="model"/>
    </inputs>
    <outputs>
        <data name="samples" format="h5" from_work_dir="result" label="${tool.name} on ${on_string}: sample vectors">
            <filter>task['mode'] in ('genomes', 'taxa')</filter>
        </data>
        <data name="learned" format="h5" from_work_dir="result" label="${tool.name} on ${on_string}: model">
            <filter>task['mode'] == 'learn'</filter>
        </data>
        <expand macro="table" output="predictions" file="result" title="predictions" columns="genome,value,low,high,status,basis">
            <filter>task['mode'] == 'predict'</filter>
        </expand>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <conditional name="task">
                <param name="mode" value="taxa"/>
                <param name="abundances" value="abundances.tsv" ftype="tabular"/>
                <param name="taxonomy" value="lineages.tsv" ftype="tabular"/>
            </conditional>
            <output name="samples">
                <assert_contents>
                    <has_h5_keys keys="genomes,vectors"/>
                </assert_contents>
            </output>
            <assert_stderr>
                <has_text_matching expression="12 samples of \d taxa"/>
            </assert_stderr>
        </test>
        <test expect_num_outputs="1">
            <conditional name="task">
                <param name="mode" value="learn"/>
                <param name="samples" value="tiny_samples.h5" ftype="h5"/>
                <param name="measurements" value="measurements.tsv" ftype="tabular"/>
                <param name="learn" value="Vibrio percent"/>
                <param name="group" value="batch"/>
                <param name="folds" value="3"/>
            </conditional>
            <expand macro="test_model"/>
            <output name="learned">
                <assert_contents>
                    <has_h5_keys keys="embedding,samples_vibrio_percent"/>
                </assert_contents>
            </output>
            <assert_stderr>
                <has_text_matching expression="12 samples in 4 groups"/>
            </assert_stderr>
        </test>
        <test expect_num_outputs="1">
            <conditional name="task">
                <param name="mode" value="predict"/>
                <param name="samples" value="tiny_samples.h5" ftype="h5"/>
                <param name="predict" value="Vibrio percent"/>
            </conditional>
            <expand macro="test_model"/>
            <output name="predictions">
                <assert_contents>
                    <has_text_matching expression="\nmix_06\t[23]\d\."/>
                    <has_n_lines n="13"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="1">
            <conditional name="task">
                <param name="mode" value="genomes"/>
                <param name="inputs" value="counts.tsv" ftype="tabular"/>
                <param name="abundances" value="abundances.tsv" ftype="tabular"/>
                <param name="method" value="paper"/>
            </conditional>
            <output name="samples">
                <assert_contents>
                    <has_h5_attribute key="entity" value="samples"/>
                </assert_contents>
            </output>
            <assert_stderr>
                <has_text text="12 samples of 5 genomes"/>
            </assert_stderr>
        </test>
        <expand macro="test_failure" message="match no genome">
            <conditional name="task">
                <param name="mode" value="genomes"/>
                <param name="inputs" value="tiny_vectors.h5" ftype="h5"/>
                <param name="abundances" value="simulated_temperatures.tsv" ftype="tabular"/>
            </conditional>
            <expand macro="test_model"/>
        </expand>
    </tests>
    <help><![CDATA[
**What it does**

Describes a whole sample by what its members can do. **nanotext temperature** turns the sample vectors of ocean communities
into water temperatures. You can also teach a model any other number that you measured, such as salinity or pH.

**Making sample vectors**

The abundance table has a row for each genome and a column for each sample, or the reverse; counts and fractions both work.
Its ids must be those of the genomes. If you have no genomes, give a table of taxa, such as MetaPhlAn's: they are linked by
name to the model's reference genomes.

**Learning and predicting**

Learning takes at least ten samples with a measured value. It writes a model, and the job's log gives its accuracy on
held-out samples. To predict, choose that model as *One from the history*. Each sample gets a value and a 90% interval, or a
``status`` that says it is unlike those that the model learned from.
    ]]></help>
    <expand macro="citations"/>
</tool>
