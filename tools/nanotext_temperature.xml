<tool id="nanotext_temperature" name="nanotext temperature" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>predicts growth or water temperature</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="edam" operation="2423"/>
    <expand macro="requirements"/>
    <command detect_errors="exit_code" use_shared_home="true"><![CDATA[
@FUNCTIONS@
$vectors($inputs, $model)
nanotext-temperature
--from-file vectors.txt
$chosen('--model', $model)
@THREADS@
-o result.tsv
    ]]></command>
    <inputs>
        <expand macro="vectors" label="Genome vectors, sample vectors or domain tables"/>
        <expand macro="model"/>
    </inputs>
    <outputs>
        <expand macro="table" output="temperature" title="temperature" columns="@TEMPERATURE_COLUMNS@"/>
    </outputs>
    <tests>
        <!-- The interval holds the 37 degrees of its host. -->
        <test expect_num_outputs="1">
            <param name="inputs" value="Helicobacter_pylori_G27.tsv.gz" ftype="tabular.gz"/>
            <output name="temperature">
                <assert_contents>
                    <has_text_matching expression="Helicobacter_pylori_G27\t3\d\.\d\t(2\d|3[0-6])\.\d\t(3[7-9]|4\d)\.\d\tok"/>
                    <has_n_lines n="2"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="1">
            <param name="inputs" value="tiny_samples.h5" ftype="h5"/>
            <expand macro="test_model"/>
            <output name="temperature">
                <assert_contents>
                    <has_text_matching expression="\nmix_02\t(5\.[5-9]|6\.[0-4])\t.*\tok\n"/>
                    <has_text_matching expression="\nmix_10\t(21\.[5-9]|22\.[0-4])\t.*\tok\n"/>
                    <has_n_lines n="13"/>
                </assert_contents>
            </output>
        </test>
        <expand macro="test_failure" message="trained without the labels for temperature">
            <param name="inputs" value="tiny_vectors.h5" ftype="h5"/>
            <expand macro="test_model"/>
        </expand>
    </tests>
    <help><![CDATA[
**What it does**

Predicts the temperature at which an organism grows best. Given samples from **nanotext community**, it predicts the
temperature of the sea water that they came from.

@HELP_VECTORS@

**Output**

``temperature_c`` in degrees Celsius. The true value lies between ``low_c`` and ``high_c`` nine times in ten. This is the
uncertainty of the prediction, not the range in which the organism can grow.
    ]]></help>
    <expand macro="citations"/>
</tool>
